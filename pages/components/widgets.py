"""Wrappers for the React components in assets/*.js."""

from collections.abc import Callable
from typing import Any, Literal

import reflex as rx
from reflex.event import EventType, no_args_event_spec, passthrough_event_spec
from reflex.vars.function import ArgsFunctionOperation

Words = Any
"""A string, or a state variable that holds one."""


class _Widget(rx.Component):
    library = "$/public/widgets.js"


class WhenLoaded(_Widget):
    tag = "WhenLoaded"
    loaded_url: rx.Var[str]
    placeholder: rx.Var[rx.Component]


class LocalTime(_Widget):
    tag = "LocalTime"
    moment: rx.Var[str]
    precision: rx.Var[str]


class CopyButton(_Widget):
    tag = "CopyButton"
    text: rx.Var[str]
    label: rx.Var[str]


class Clipped(_Widget):
    tag = "Clipped"
    lines: rx.Var[int]


class SearchBox(_Widget):
    tag = "SearchBox"
    name: rx.Var[str]
    label: rx.Var[str]
    current: rx.Var[str]


class Checkbox(_Widget):
    tag = "Checkbox"
    label: rx.Var[str]
    is_checked: rx.Var[bool]
    on_toggle: rx.EventHandler[passthrough_event_spec(bool)]


class Every(_Widget):
    tag = "Every"
    seconds: rx.Var[int]
    on_tick: rx.EventHandler[no_args_event_spec]


class Followed(_Widget):
    tag = "Followed"
    seconds: rx.Var[int]
    is_live: rx.Var[bool]
    on_tick: rx.EventHandler[passthrough_event_spec(bool)]


class JsonView(rx.Component):
    library = "$/public/json_view.js"
    tag = "JsonView"
    source: rx.Var[str]


class ActionForm(rx.Component):
    library = "$/public/forms.js"
    tag = "ActionForm"
    on_action: rx.EventHandler[passthrough_event_spec(str, dict[str, Any])]


class FileForm(rx.Component):
    """`on_preview` and `on_refusal` are also told whether the file was newly chosen."""

    library = "$/public/forms.js"
    tag = "FileForm"
    action: rx.Var[str]
    accept: rx.Var[str]
    max_bytes: rx.Var[int]
    on_preview: rx.EventHandler[passthrough_event_spec(str, bool)]
    on_refusal: rx.EventHandler[passthrough_event_spec(str, bool)]
    on_done: rx.EventHandler[passthrough_event_spec(str)]


class Tree(rx.Component):
    library = "$/public/tree.js"
    tag = "Tree"
    rows: rx.Var[list[Any]]
    selected: rx.Var[str]
    label: rx.Var[str]
    draw_row: rx.Var[Any]
    on_select: rx.EventHandler[passthrough_event_spec(str, bool)]


def local_time(
    moment: Words, precision: Literal["day", "minute", "second"] | Words = "minute"
) -> rx.Component:
    """An ISO 8601 moment in the viewer's zone and language."""
    return LocalTime.create(moment=moment, precision=precision)


def copy_button(text: Words, *, label: str = "Copy") -> rx.Component:
    return CopyButton.create(text=text, label=label)


def clipped(*children: rx.Component, lines: int | rx.Var[int]) -> rx.Component:
    return Clipped.create(*children, lines=lines)


def checkbox(label: Words, is_checked: Any, on_toggle: Any) -> rx.Component:
    """A bare box, as in a table's row. Only screen readers get its label."""
    return Checkbox.create(label=label, is_checked=is_checked, on_toggle=on_toggle)


def every(seconds: int, on_tick: Any) -> rx.Component:
    """Sends an event over and over, while it is on the page and the tab is in sight."""
    return Every.create(seconds=seconds, on_tick=on_tick.temporal)


def followed(*children: Any, seconds: int, is_live: Any, on_tick: Any) -> rx.Component:
    """Like `every`. `on_tick` is told whether the children are being read, and must not move."""
    return Followed.create(*children, seconds=seconds, is_live=is_live, on_tick=on_tick.temporal)


def tree(
    rows: Any,
    row_type: type,
    draw: Callable[[Any], rx.Component],
    *,
    label: str,
    selected: Words,
    on_select: EventType[str, bool],
) -> rx.Component:
    """Rows with an `id` and a `depth`, in display order. Arrow keys move and fold.

    `on_select` gets the row's id, and whether a key chose it.
    """
    drawn = draw(rx.Var("row").to(row_type))
    return Tree.create(
        rows=rows,
        selected=selected,
        label=label,
        draw_row=ArgsFunctionOperation.create(("row",), rx.Var.create(drawn)),
        on_select=on_select,
    )


def action_form(*children: Any, on_action: Any, class_name: str = "") -> rx.Component:
    """`on_action` gets the pressed button's value and the form's. `name[]` gives a list."""
    return ActionForm.create(*children, on_action=on_action, class_name=class_name)
