"""Form fields besides `forms.text_field`."""

from typing import Any

import reflex as rx

from pages.components.widgets import Words


def labelled(label: Words, control: rx.Component, hint: Words = "") -> rx.Component:
    return rx.el.div(
        rx.el.label(rx.el.span(label), control, class_name="field"),
        rx.el.small(hint, class_name="hint"),
    )


def area_field(
    label: Words, name: Words, *, hint: Words = "", is_code: bool = False, **props: Any
) -> rx.Component:
    """It grows with its text."""
    box = rx.el.textarea(
        name=name,
        aria_label=label,
        spell_check=not is_code,
        class_name="input code" if is_code else "input",
        **props,
    )
    return labelled(label, box, hint)


def select_field(
    label: Words, name: Words, options: Any, *, none: str = "", hint: Words = "", **props: Any
) -> rx.Component:
    """`none` is the label of a first option with no value."""
    return labelled(label, select(label, options, none=none, name=name, **props), hint)


def select(label: Words, options: Any, *, none: str = "", **props: Any) -> rx.Component:
    return rx.el.select(
        *([rx.el.option(none, value="")] if none else []),
        rx.foreach(options, lambda option: rx.el.option(option.label, value=option.value)),
        aria_label=label,
        class_name="input",
        **props,
    )


def check_field(label: Words, name: Words, **props: Any) -> rx.Component:
    return rx.el.label(
        rx.el.input(type="checkbox", name=name, **props),
        rx.el.span(label, class_name="truncate"),
        class_name="check",
    )


def hidden_field(name: str, value: Words) -> rx.Component:
    return rx.el.input(type="hidden", name=name, value=value)
