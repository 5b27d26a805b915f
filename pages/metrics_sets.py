from typing import Any

import reflex as rx

from opengrade_app import limits
from pages.components.experiment_tabs import experiment_tabs
from pages.components.fields import select
from pages.components.forms import button, confirm_dialog, form_dialog, text_field
from pages.components.frame import page
from pages.components.layout import empty_state, notice, page_header, problem
from pages.components.library import (
    CREATED,
    NAME,
    VERSION,
    for_writers,
    name_field,
    version_picker,
)
from pages.components.marks import badge, icon
from pages.components.tables import Column, table
from pages.components.widgets import action_form, local_time
from state.access import AccessState
from state.metrics_sets import ENTRIES, NEW_SET, EntryRow, MetricsSetsState, MetricsSetState
from state.parts import Badge

_DEFAULT = Badge(label="Project default")


@page(
    "/projects/[slug]/metrics-sets",
    title="Metrics sets",
    section="Experiments",
    state=MetricsSetsState,
)
def metrics_sets() -> rx.Component:
    new = form_dialog(
        NEW_SET,
        name_field(),
        text_field("Description", "description", max_length=limits.NOTE_CHARACTERS),
        trigger=button(icon("plus"), "New metrics set", look="primary"),
        title="New metrics set",
        description="You choose its evaluators next.",
        action="Create set",
        on_submit=MetricsSetsState.create,
    )
    default = Column(
        "Default",
        lambda row: rx.cond(row.is_default, badge(_DEFAULT)),
        width="130px",
        is_title_hidden=True,
    )
    held = Column(
        "Evaluators", lambda row: rx.el.span(row.evaluators, class_name="soft"), width="28%"
    )
    return rx.fragment(
        page_header("Experiments", actions=[for_writers(new)]),
        experiment_tabs("Metrics sets"),
        rx.cond(
            MetricsSetsState.rows,
            table(
                MetricsSetsState.rows, [NAME, default, held, VERSION, CREATED], label="Metrics sets"
            ),
            empty_state(
                "list-checks",
                "No metrics sets yet",
                "A metrics set is the evaluators and thresholds that you score with, so that "
                "every experiment is measured alike.",
                for_writers(
                    button("Start with the set for RAG", on_click=MetricsSetsState.start_with_pack)
                ),
            ),
        ),
    )


@page(
    "/projects/[slug]/metrics-sets/[set_id]",
    title="Metrics set",
    section="Experiments",
    state=MetricsSetState,
)
def metrics_set() -> rx.Component:
    shown = MetricsSetState
    delete = confirm_dialog(
        trigger=button(icon("trash-2"), aria_label="Delete version", title="Delete version"),
        title=f"Delete this version of {shown.name}?",
        consequence="Its evaluators and its other versions stay.",
        action="Delete version",
        on_confirm=shown.delete,
    )
    others = for_writers(
        button("Make project default", on_click=shown.use_as_default),
        rx.cond(~shown.is_pinned, delete),
    )
    return rx.fragment(
        page_header(
            shown.name,
            lead=shown.lead,
            parent=("Metrics sets", "/metrics-sets"),
            actions=[
                rx.cond(shown.is_default, badge(_DEFAULT), others),
                version_picker("/metrics-sets", shown.versions, shown.shown_id),
            ],
        ),
        rx.cond(
            shown.is_pinned,
            notice("An experiment uses this version, so any change makes a new one."),
        ),
        action_form(
            rx.el.fieldset(
                # Enter presses a form's first button.
                rx.el.button(type="submit", hidden=True),
                rx.cond(shown.rows, _entries(), notice("This set has no evaluators yet.")),
                problem(ENTRIES),
                for_writers(_controls()),
                disabled=~AccessState.can_write,
                key=shown.updated_at,
                class_name="fields",
            ),
            on_action=shown.act,
        ),
    )


def _entries() -> rx.Component:
    columns = [
        Column("On", _enabled, width="56px"),
        Column("Evaluator", lambda row: rx.el.a(row.name, href=row.href, class_name="link")),
        Column("Kind", lambda row: row.kind),
        Column("Version", _version, width="170px"),
        Column("Threshold", _threshold, width="120px"),
        Column("Remove", _remove, width="56px", is_numeric=True, is_title_hidden=True),
    ]
    return table(MetricsSetState.rows, columns, label="Entries")


def _submit(action: Any, *children: Any, **props: Any) -> rx.Component:
    return button(*children, type="submit", value=action, **props)


def _enabled(row: EntryRow) -> rx.Component:
    return rx.el.input(
        type="checkbox",
        name="enabled[]",
        value=row.name,
        default_checked=row.is_enabled,
        aria_label=f"Score with {row.name}",
    )


def _version(row: EntryRow) -> rx.Component:
    upgrade = _submit(
        f"upgrade:{row.name}", icon("arrow-up"), f"Use {row.newest.label}", look="quiet"
    )
    return rx.el.div(
        row.version, rx.cond(row.newest.value, for_writers(upgrade)), class_name="actions"
    )


def _threshold(row: EntryRow) -> rx.Component:
    return rx.el.input(
        name=f"threshold.{row.name}",
        default_value=row.threshold,
        input_mode="decimal",
        auto_complete="off",
        aria_label=f"Threshold of {row.name}",
        class_name="input",
    )


def _remove(row: EntryRow) -> rx.Component:
    return for_writers(
        _submit(f"remove:{row.name}", icon("x"), look="quiet", aria_label=f"Remove {row.name}")
    )


def _controls() -> rx.Component:
    shown = MetricsSetState
    return rx.el.div(
        select("Evaluator to add", shown.addable, none="Choose an evaluator…", name="added"),
        _submit("save", icon("plus"), "Add"),
        rx.el.a(icon("scale"), "Write a judge", href=shown.judge_href, class_name="button"),
        rx.el.span("Saved ", local_time(shown.updated_at, "second"), class_name="saved soft"),
        rx.cond(
            shown.is_pinned,
            _submit("version", "Save as new version", look="primary"),
            rx.fragment(
                _submit("version", "Save as new version"), _submit("save", "Save", look="primary")
            ),
        ),
        class_name="actions set-controls",
    )
