"""Buttons, fields and dialogs. The browser keeps what is typed, so a refusal loses nothing."""

from typing import Any, Literal

import reflex as rx

from pages.components.layout import problem
from pages.components.marks import icon
from pages.components.widgets import SearchBox, Words
from state.frame import FrameState

Look = Literal["", "primary", "danger", "quiet"]


def button(*children: Any, look: Look = "", **props: Any) -> rx.Component:
    return rx.el.button(*children, class_name=f"button {look}", **{"type": "button", **props})


def export_links(address: Words, *, of: str = "") -> list[rx.Component]:
    """`address` ends where the format's name goes. `of` tells two sets of these apart."""
    return [
        rx.el.a(
            icon("download"),
            suffix.upper(),
            href=f"{address}{suffix}",
            reload_document=True,
            download=True,
            aria_label=" ".join(filter(None, ["Export", of, "as", suffix.upper()])),
            class_name="button",
        )
        for suffix in ("csv", "jsonl")
    ]


def text_field(label: Words, name: str, *, hint: Words = "", **props: Any) -> rx.Component:
    hint_id = f"{name}-hint"
    box = rx.el.input(
        name=name, auto_complete="off", aria_describedby=hint_id, class_name="input", **props
    )
    return rx.el.div(
        rx.el.label(rx.el.span(label), box, class_name="field"),
        rx.el.small(hint, id=hint_id, class_name="hint"),
    )


def select_filter(label: str, parameter: str, options: Any, current: Words) -> rx.Component:
    """Sets a URL parameter."""
    return rx.el.label(
        rx.el.span(label),
        rx.el.select(
            rx.foreach(options, lambda option: rx.el.option(option.label, value=option.value)),
            value=current,
            on_change=lambda value: FrameState.refine({parameter: value}),
            class_name="input",
        ),
        class_name="field inline",
    )


def search_filter(label: str, parameter: str, current: Words) -> rx.Component:
    """Sets a URL parameter on Enter."""
    return rx.el.form(
        icon("search"),
        SearchBox.create(name=parameter, label=label, current=current),
        on_submit=FrameState.refine,
        role="search",
        class_name="search",
    )


def form_dialog(
    name: Words,
    *fields: rx.Component,
    trigger: rx.Component,
    title: Words,
    description: Words,
    action: str,
    on_submit: Any,
    look: Look = "primary",
    on_open: Any = None,
) -> rx.Component:
    """`on_submit` wraps its work in `_attempt(name)`, which shows a refusal here or closes it."""
    return rx.dialog.root(
        rx.dialog.trigger(trigger),
        rx.dialog.content(
            rx.dialog.title(title, custom_attrs={"as": "h2"}),
            rx.dialog.description(description),
            rx.el.form(
                *fields,
                problem(name),
                rx.el.div(
                    rx.dialog.close(button("Cancel")),
                    button(action, look=look, type="submit"),
                    class_name="actions",
                ),
                on_submit=on_submit,
            ),
            on_open_auto_focus=on_open or [],
            class_name="dialog",
        ),
        open=FrameState.open_dialog == name,
        on_open_change=lambda is_open: FrameState.toggle_dialog(name, is_open),
    )


def confirm_dialog(
    *, trigger: rx.Component, title: Words, consequence: Words, action: str, on_confirm: Any
) -> rx.Component:
    """Asks before something that cannot be undone. Focus starts on the safe answer."""
    return rx.alert_dialog.root(
        rx.alert_dialog.trigger(trigger),
        rx.alert_dialog.content(
            rx.alert_dialog.title(title, custom_attrs={"as": "h2"}),
            rx.alert_dialog.description(consequence),
            rx.el.div(
                rx.alert_dialog.cancel(button("Go back")),
                rx.alert_dialog.action(button(action, look="danger", on_click=on_confirm)),
                class_name="actions",
            ),
            class_name="dialog",
        ),
    )
