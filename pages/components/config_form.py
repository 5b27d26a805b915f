"""Draws `state.config_form.form_of`."""

from typing import Any

import reflex as rx

from pages.components.fields import area_field, check_field, labelled, select_field
from state.config_form import Control, Group


def config_form(groups: Any) -> rx.Component:
    return rx.foreach(groups, _group)


def _group(group: Group) -> rx.Component:
    controls = rx.foreach(group.controls, lambda control: _control(shown=control))
    return rx.cond(
        group.title,
        rx.el.details(
            rx.el.summary(group.title),
            rx.el.div(rx.el.p(group.hint, class_name="soft"), controls, class_name="fields"),
            open=group.is_open,
            class_name="folded",
        ),
        controls,
    )


@rx.memo
def _control(shown: rx.Var[Control]) -> rx.Component:
    control: Any = shown
    label, name, hint = control.label, control.name, control.hint
    typed = {"default_value": control.value, "required": control.is_required}
    line = rx.el.input(
        name=name, auto_complete="off", data_look=control.look, class_name="input", **typed
    )
    ticks = rx.foreach(
        control.options,
        lambda option: check_field(
            option.label,
            f"{name}[]",
            value=option.value,
            default_checked=control.chosen.contains(option.value),
        ),
    )
    note = rx.el.small(hint, class_name="hint")
    several = rx.el.fieldset(rx.el.legend(label), rx.el.div(ticks, class_name="checks"), note)
    check = rx.el.div(check_field(label, name, default_checked=control.value != ""), note)
    one = select_field(label, name, control.options, hint=hint, default_value=control.value)
    return rx.fragment(
        rx.match(
            control.look,
            ("prose", "lines", area_field(label, name, hint=hint, **typed)),
            ("json", area_field(label, name, hint=hint, is_code=True, **typed)),
            ("check", check),
            ("one", one),
            ("several", several),
            labelled(label, line, hint),
        )
    )
