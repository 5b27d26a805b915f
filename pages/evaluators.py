import reflex as rx

from pages.components.config_form import config_form
from pages.components.content import folded, text
from pages.components.diff import diff
from pages.components.experiment_tabs import experiment_tabs
from pages.components.fields import area_field, select
from pages.components.forms import button
from pages.components.frame import page
from pages.components.layout import empty_state, notice, page_header, problem, section
from pages.components.library import (
    CREATED,
    NAME,
    VERSION,
    for_writers,
    name_field,
    parts,
    version_picker,
)
from pages.components.marks import badge, icon
from pages.components.tables import Column, pager, table
from pages.components.widgets import action_form
from state.access import AccessState
from state.evaluators import PREVIEW, SAVE, EvaluatorsState, EvaluatorState, KindGroup
from state.frame import FrameState
from state.trial import ShownScore


@page(
    "/projects/[slug]/evaluators", title="Evaluators", section="Experiments", state=EvaluatorsState
)
def evaluators() -> rx.Component:
    new = f"{FrameState.project.href}/evaluators/new"
    actions = for_writers(
        rx.el.a(
            icon("scale"), "Write a judge", href=f"{new}?kind=custom_judge", class_name="button"
        ),
        rx.el.a(icon("plus"), "New evaluator", href=new, class_name="button primary"),
    )
    columns = [
        NAME,
        Column("Kind", lambda row: row.kind, width="170px"),
        Column("Passes at", lambda row: row.passes, width="100px", is_numeric=True),
        VERSION,
        CREATED,
    ]
    return rx.fragment(
        page_header("Experiments", actions=[actions]),
        experiment_tabs("Evaluators"),
        rx.cond(
            EvaluatorsState.rows,
            table(EvaluatorsState.rows, columns, label="Evaluators"),
            empty_state(
                "ruler",
                "No evaluators yet",
                "An evaluator gives each output a score: a check in code, or a model that judges "
                "by your criteria. Make one, and try it on real samples before you save it.",
            ),
        ),
    )


@page(
    "/projects/[slug]/evaluators/[evaluator_id]",
    title="Evaluator",
    section="Experiments",
    state=EvaluatorState,
)
def evaluator() -> rx.Component:
    versions = version_picker("/evaluators", EvaluatorState.versions, EvaluatorState.shown_id)
    editor = action_form(
        _options(), for_writers(_trial()), on_action=EvaluatorState.act, class_name="editor"
    )
    return rx.fragment(
        page_header(
            EvaluatorState.title,
            lead=EvaluatorState.lead,
            parent=("Evaluators", "/evaluators"),
            actions=[rx.cond(EvaluatorState.shown_id, versions)],
        ),
        rx.foreach(EvaluatorState.kind_groups, _kinds),
        rx.cond(EvaluatorState.groups, editor),
        rx.cond(
            EvaluatorState.changes_title,
            section(
                EvaluatorState.changes_title,
                rx.el.div(diff(EvaluatorState.changes), class_name="card padded"),
            ),
        ),
    )


def _kinds(group: KindGroup) -> rx.Component:
    cards = rx.foreach(
        group.kinds,
        lambda kind: rx.el.a(
            rx.el.strong(kind.title),
            rx.el.span(kind.description),
            href=kind.href,
            class_name="card",
        ),
    )
    return section(group.title, rx.el.div(cards, class_name="kinds"))


def _options() -> rx.Component:
    is_new = EvaluatorState.shown_id == ""
    save = button(
        rx.cond(is_new, "Create evaluator", "Save as new version"),
        look="primary",
        type="submit",
        value=SAVE,
    )
    return section(
        "Options",
        # Enter presses a form's first button, and should neither save nor pay for a judge's call.
        rx.el.button(type="submit", disabled=True, hidden=True),
        rx.el.fieldset(
            rx.cond(is_new, name_field(hint="Its scores carry this name.")),
            config_form(EvaluatorState.groups),
            problem(SAVE),
            for_writers(rx.el.div(save, class_name="actions")),
            disabled=~AccessState.can_write,
            key=EvaluatorState.form_key,
            class_name="card padded fields",
        ),
    )


def _trial() -> rx.Component:
    sample = EvaluatorState.sample
    source = select(
        "Sample",
        EvaluatorState.sources,
        value=sample.source,
        on_change=lambda chosen: FrameState.refine({"sample": chosen, "at": ""}),
    )
    grade = button(
        icon("play"),
        rx.cond(EvaluatorState.is_grading, "Grading…", "Preview"),
        type="submit",
        value=PREVIEW,
        form_no_validate=True,
        disabled=EvaluatorState.is_grading,
    )
    return section(
        "Try it",
        rx.el.div(
            rx.el.div(source, grade, class_name="trial-head"),
            problem(PREVIEW),
            rx.el.div(
                rx.foreach(EvaluatorState.scores, _score),
                role="status",
                aria_label="Scores",
                class_name="trial-scores",
            ),
            rx.cond(sample.source, _real_sample()),
            # Hidden and not removed, so that a look at a real sample loses nothing typed.
            rx.el.div(
                rx.el.fieldset(*_typed_sample(), disabled=sample.source != "", class_name="fields"),
                hidden=sample.source != "",
            ),
            rx.cond(
                EvaluatorState.system_prompt.body,
                folded("What the judge is told", text(EvaluatorState.system_prompt, lines=40)),
            ),
            class_name="card padded fields",
        ),
    )


def _real_sample() -> rx.Component:
    sample = EvaluatorState.sample
    return rx.cond(
        sample.problem,
        notice(sample.problem),
        rx.fragment(
            pager(sample.paging),
            rx.cond(
                sample.needs_output,
                area_field("Output", "output", hint="This sample has none, so type one to grade."),
            ),
            parts(sample.parts, lines=6),
        ),
    )


def _typed_sample() -> list[rx.Component]:
    more = rx.el.div(
        area_field(
            "Documents",
            "documents",
            hint='Passages with an empty line between them, or JSON: [{"id": "a", "text": "…"}]',
        ),
        area_field("Metadata", "metadata", is_code=True, placeholder='{"expected_doc_ids": ["a"]}'),
        area_field("Context", "context", is_code=True, placeholder='{"latency_ms": 850}'),
        class_name="fields",
    )
    return [
        area_field("Input", "input"),
        area_field("Output", "output"),
        area_field("Expected output", "expected_output"),
        folded("Documents, metadata and usage", more),
    ]


def _score(score: ShownScore) -> rx.Component:
    return rx.el.div(
        rx.el.div(
            rx.el.strong(score.metric, class_name="truncate"),
            badge(score.label),
            rx.el.span(score.value, class_name="stat-value"),
        ),
        text(score.explanation, lines=8),
    )
