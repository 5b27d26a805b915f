import reflex as rx

from pages.components.fields import check_field
from pages.components.forms import button
from pages.components.frame import page
from pages.components.layout import notice, page_header, problem, section, segments
from pages.components.library import for_writers
from pages.components.marks import stats
from pages.components.production_tabs import production_tabs
from pages.components.tables import Column, row_link, table
from state.access import AccessState
from state.frame import FrameState
from state.live_scoring import SAMPLING
from state.live_scoring import LiveScoringState as State

_EVALUATORS = [
    Column("Evaluator", lambda row: rx.cond(row.href, row_link(row.name, row.href), row.name)),
    Column("Scored by", lambda row: row.method, width="22%"),
    Column("Reads", lambda row: row.reach, width="32%"),
    Column("From", lambda row: row.origin, width="120px"),
]
_SPEND = [
    Column("Evaluator", lambda row: rx.fragment(row.name, rx.el.small(row.models))),
    Column("Calls", lambda row: row.calls, width="90px", is_numeric=True),
    Column("From cache", lambda row: row.cached, width="100px", is_numeric=True),
    Column("Errors", lambda row: row.errors, width="80px", is_numeric=True),
    Column("Tokens", lambda row: row.tokens, width="100px", is_numeric=True),
    Column("Mean latency", lambda row: row.latency, width="110px", is_numeric=True),
    Column("Cost", lambda row: row.cost, width="110px", is_numeric=True),
]


@page("/projects/[slug]/live-scoring", title="Live scoring", section="Production", state=State)
def live_scoring() -> rx.Component:
    home = FrameState.project.href
    settings = rx.el.a("Open model settings", href="/settings/models", class_name="link")
    return rx.fragment(
        page_header("Production", actions=[segments(State.ranges, label="Time range")]),
        production_tabs("Live scoring"),
        rx.el.p(State.sentence, class_name="lead"),
        rx.cond(
            State.model_problem,
            notice(State.model_problem, " ", rx.cond(AccessState.can_admin, settings)),
        ),
        stats(State.stats),
        section("Model judges on traces", _sampling()),
        section(
            "What runs live",
            table(State.evaluators, _EVALUATORS, label="Live evaluators"),
            rx.el.p(
                "To add or turn off an evaluator, edit the default ",
                rx.el.a("metrics set", href=f"{home}/metrics-sets", class_name="link"),
                ", or mark a ",
                rx.el.a("custom judge", href=f"{home}/evaluators", class_name="link"),
                " as live.",
                class_name="soft",
            ),
        ),
        section(
            "Spend by evaluator",
            rx.cond(
                State.spend,
                table(State.spend, _SPEND, label="Spend by evaluator"),
                rx.el.p("No model was called in this time.", class_name="soft"),
            ),
        ),
    )


def _sampling() -> rx.Component:
    locked = ~AccessState.can_write
    share = rx.el.input(
        name="percent_of_traces",
        type="number",
        min=0,
        max=100,
        step="any",
        required=True,
        default_value=State.percent,
        disabled=locked,
        class_name="input",
    )
    return rx.el.form(
        check_field(
            "Judge traces", "judge_traces", default_checked=State.judge_traces, disabled=locked
        ),
        rx.el.label(rx.el.span("Percent of traces"), share, class_name="field inline"),
        for_writers(button("Save", look="primary", type="submit")),
        rx.el.small(
            "Sampled traces are sent to the model, from now on and within the daily budget.",
            class_name="hint",
        ),
        problem(SAMPLING),
        on_submit=State.save,
        key=FrameState.project.href,
        class_name="live-form card",
    )
