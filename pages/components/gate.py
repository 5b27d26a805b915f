"""A gate's answer, its checks, and the form of its policy."""

from typing import Any

import reflex as rx

from pages.components.content import folded
from pages.components.fields import area_field, labelled, select_field
from pages.components.forms import button
from pages.components.layout import section, snippet
from pages.components.marks import badge, icon
from pages.components.tables import Column, table
from pages.components.verdicts import verdict_banner
from pages.components.widgets import Words, action_form
from state.frame import FrameState
from state.gate import CheckRow, Gate, PolicyForm, Setting


def gate_panel(gate: Gate | Any, *, subject: Words) -> rx.Component:
    columns = [
        Column("Result", lambda check: badge(check.status), width="138px"),
        Column("Check", lambda check: rx.el.code(check.name, class_name="wrapped"), width="33%"),
        Column("Reason", _reason),
    ]
    refusal = rx.el.p(
        icon("circle-alert"), gate.problem, role="alert", class_name="notice", data_tone="bad"
    )
    return rx.fragment(
        rx.cond(gate.problem, refusal, verdict_banner(gate.verdict, subject=subject)),
        rx.el.div(_policy(gate.form), key=gate.form.key, class_name="card padded"),
        rx.cond(
            gate.checks,
            rx.el.div(
                section("Checks", table(gate.checks, columns, label="Checks")),
                folded(
                    "Run this gate in CI, with opengrade check",
                    snippet("opengrade.yaml", gate.file),
                ),
                class_name="section gate-checks",
            ),
        ),
    )


def _policy(form: PolicyForm | Any) -> rx.Component:
    def keyed(setting: Setting) -> rx.Component:
        return select_field(
            setting.label, setting.name, form.key_options, none="None", default_value=setting.value
        )

    more = rx.el.details(
        rx.el.summary("More rules"),
        rx.el.div(
            rx.el.div(
                rx.foreach(form.bounds, _number), rx.foreach(form.keyed, keyed), class_name="policy"
            ),
            area_field(
                "Other rules",
                "rules",
                is_code=True,
                default_value=form.more,
                placeholder='{"regression": {"correction": "holm"}}',
                hint="Any rule of a policy, as JSON.",
            ),
            class_name="fields",
        ),
        open=form.has_more,
        class_name="folded",
    )
    return action_form(
        rx.el.div(
            rx.el.p(
                rx.el.strong("Policy. "),
                "No metric may be clearly worse, and these limits must hold.",
            ),
            button("Run gate", type="submit"),
            class_name="section-head",
        ),
        rx.el.input(type="hidden", name="policy", value="edited"),
        rx.el.div(rx.foreach(form.numbers, _number), class_name="policy"),
        more,
        on_action=lambda _button, values: FrameState.refine(values),
        class_name="fields",
    )


def _number(setting: Setting) -> rx.Component:
    box = rx.el.input(
        name=setting.name,
        default_value=setting.value,
        placeholder="Off",
        input_mode="decimal",
        auto_complete="off",
        class_name="input",
    )
    return labelled(setting.label, box)


def _reason(check: CheckRow) -> rx.Component:
    items = rx.foreach(
        check.failing,
        lambda item: rx.el.li(badge(item.label), rx.el.span(item.input, class_name="truncate")),
    )
    beside = rx.el.a("Open the broken items side by side", href=check.href, class_name="link")
    return rx.fragment(
        rx.el.span(check.reason, class_name="wrapped"),
        rx.cond(
            check.failing,
            folded(
                check.failing_title,
                rx.el.ul(items, class_name="failing"),
                rx.cond(check.href, beside),
            ),
        ),
    )
