from typing import Any

import reflex as rx

from pages.components.alert_form import rule_fields
from pages.components.forms import button, confirm_dialog, form_dialog, select_filter
from pages.components.frame import page
from pages.components.layout import empty_state, page_header, section
from pages.components.library import for_writers
from pages.components.marks import badge, icon
from pages.components.production_tabs import production_tabs
from pages.components.tables import Column, pager, row_link, table
from pages.components.widgets import Words, every, local_time
from state.access import AccessState
from state.alert_form import BLANK
from state.alerts import NEW_RULE, AlertsState, EventRow, RuleRow


@page("/projects/[slug]/production/alerts", title="Alerts", section="Production", state=AlertsState)
def alerts() -> rx.Component:
    state = AlertsState
    new = _dialog(
        NEW_RULE, BLANK, button(icon("plus"), "New rule", look="primary"), "New rule", "Create rule"
    )
    check = button("Check now", on_click=state.check_now)
    nothing = empty_state(
        "bell",
        "No alert rules yet",
        "A rule watches errors, latency, cost or a score, and calls a webhook when that goes "
        "wrong and again when it recovers. Admins can add one.",
    )
    return rx.fragment(
        page_header("Production"),
        production_tabs("Alerts"),
        rx.el.p(state.sentence, class_name="lead"),
        section(
            "Rules",
            rx.cond(state.rows, rx.el.div(_rules(), class_name="alerts"), nothing),
            actions=[rx.cond(state.rows, for_writers(check)), rx.cond(AccessState.can_admin, new)],
        ),
        rx.cond(state.rows, _history()),
        # Not while a dialog is open: a change in the rows could close it.
        rx.cond(state.open_dialog == "", every(3, state.load)),
    )


def _rules() -> rx.Component:
    def name(row: RuleRow) -> rx.Component:
        return rx.fragment(rx.el.strong(row.name), rx.el.small(row.description))

    def state(row: RuleRow) -> rx.Component:
        since = rx.el.small("since ", local_time(row.firing_since))
        return rx.fragment(badge(row.state), rx.cond(row.firing_since, since))

    def reading(row: RuleRow) -> rx.Component:
        shown = row.reading
        link = rx.el.a(shown.value, rx.el.small(shown.note), href=shown.href)
        return rx.cond(shown.href, link, shown.value)

    columns = [
        Column("Rule", name),
        Column("State", state, width="150px"),
        Column("Last reading", reading, width="150px", is_numeric=True),
        Column("Notifies", lambda row: row.destination, width="150px"),
        Column("Actions", _actions, width="160px", is_numeric=True, is_title_hidden=True),
    ]
    return table(AlertsState.rows, columns, label="Alert rules", key=lambda row: row.id)


def _actions(row: RuleRow) -> rx.Component:
    def quiet(verb: str, **props: Any) -> rx.Component:
        return button(verb, look="quiet", aria_label=f"{verb} {row.name}", **props)

    controls = rx.fragment(
        quiet("Test", on_click=AlertsState.test(row.id)),
        _dialog(row.id, row.form, quiet("Edit"), "Edit rule", "Save rule"),
        confirm_dialog(
            trigger=quiet("Delete"),
            title=f"Delete {row.name}?",
            consequence="The rule stops watching, and its history is deleted with it.",
            action="Delete rule",
            on_confirm=AlertsState.delete(row.id),
        ),
    )
    return rx.cond(AccessState.can_admin, controls)


def _dialog(name: Words, rule: Any, trigger: rx.Component, title: str, action: str) -> rx.Component:
    return form_dialog(
        name,
        rule_fields(rule),
        trigger=trigger,
        title=title,
        description="It notifies when it starts firing, and when it recovers.",
        action=action,
        on_submit=AlertsState.save,
    )


def _history() -> rx.Component:
    def what(row: EventRow) -> rx.Component:
        return rx.fragment(row_link(row.rule, row.href), rx.el.small(row.message))

    def delivery(row: EventRow) -> rx.Component:
        return rx.fragment(badge(row.delivery), rx.el.small(row.delivery_note))

    state = AlertsState
    columns = [
        Column("When", lambda row: local_time(row.at, "second"), width="165px"),
        Column("Event", lambda row: badge(row.kind), width="104px"),
        Column("Rule", what),
        Column("Delivery", delivery, width="26%"),
    ]
    return section(
        "History",
        rx.cond(
            state.history,
            rx.el.div(table(state.history, columns, label="Alert history"), class_name="alerts"),
            rx.el.p("Nothing has fired.", class_name="soft"),
        ),
        pager(state.paging, back="Newer", forward="Older"),
        actions=[select_filter("Of rule", "rule", state.rule_options, state.history_of)],
    )
