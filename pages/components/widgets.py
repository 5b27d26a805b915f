"""Wrappers for the React components in assets/*.js."""

from collections.abc import Callable
from typing import Any, Literal

import reflex as rx
from reflex.event import EventType, passthrough_event_spec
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
    what: rx.Var[str]


class Clipped(_Widget):
    tag = "Clipped"
    lines: rx.Var[int]


class SearchBox(_Widget):
    tag = "SearchBox"
    name: rx.Var[str]
    label: rx.Var[str]
    current: rx.Var[str]


class JsonView(rx.Component):
    library = "$/public/json_view.js"
    tag = "JsonView"
    source: rx.Var[str]


class Tree(rx.Component):
    library = "$/public/tree.js"
    tag = "Tree"
    rows: rx.Var[list[Any]]
    selected: rx.Var[str]
    label: rx.Var[str]
    draw_row: rx.Var[Any]
    on_select: rx.EventHandler[passthrough_event_spec(str)]


def local_time(
    moment: Words, precision: Literal["day", "minute", "second"] | Words = "minute"
) -> rx.Component:
    """An ISO 8601 moment in the viewer's zone and language."""
    return LocalTime.create(moment=moment, precision=precision)


def copy_button(text: Words, *, what: str) -> rx.Component:
    return CopyButton.create(text=text, what=what)


def clipped(*children: rx.Component, lines: int = 12) -> rx.Component:
    return Clipped.create(*children, lines=lines)


def tree(
    rows: Any,
    row_type: type,
    draw: Callable[[Any], rx.Component],
    *,
    label: str,
    selected: Words,
    on_select: EventType[str],
) -> rx.Component:
    """Rows with an `id` and a `depth`, in display order. Arrow keys move and fold."""
    drawn = draw(rx.Var("row").to(row_type))
    return Tree.create(
        rows=rows,
        selected=selected,
        label=label,
        draw_row=ArgsFunctionOperation.create(("row",), rx.Var.create(drawn)),
        on_select=on_select,
    )
