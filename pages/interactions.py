import reflex as rx

from pages.components.forms import search_filter, select_filter
from pages.components.frame import page
from pages.components.layout import empty_state, page_header, section, segments, snippet, warning
from pages.components.marks import badge
from pages.components.production_tabs import production_tabs
from pages.components.scores_panel import score_marks
from pages.components.tables import Column, pager, row_link, table
from pages.components.widgets import every, local_time
from state.frame import FrameState
from state.interactions import InteractionsState as State

_COLUMNS = [
    Column(
        "Question and answer",
        lambda row: rx.fragment(row_link(row.question, row.href), rx.el.small(row.answer)),
    ),
    Column("Scores", lambda row: score_marks(row.marks), width="30%"),
    Column("Scoring", lambda row: badge(row.status), width="116px"),
    Column("Received", lambda row: local_time(row.received), width="140px", is_numeric=True),
]


@page("/projects/[slug]/interactions", title="Interactions", section="Production", state=State)
def interactions() -> rx.Component:
    time_filter = rx.fragment(
        rx.el.span(rx.foreach(State.exact_bounds, lambda at: local_time(at)), class_name="bounds"),
        segments(State.ranges, label="Time range"),
    )
    lead = rx.el.p(State.sentence, class_name="lead")
    return rx.fragment(
        page_header("Production", actions=[rx.cond(~State.connect_code, time_filter)]),
        production_tabs("Interactions"),
        rx.cond(State.connect_code, _how_to_log(), rx.fragment(lead, _list())),
    )


def _list() -> rx.Component:
    everything = f"{FrameState.project.href}/interactions"
    nothing = empty_state(
        "search",
        "No interactions match",
        State.advice,
        rx.el.a("Show all interactions", href=everything, class_name="button"),
    )
    return section(
        "Interactions",
        rx.foreach(State.warnings, warning),
        rx.cond(
            State.rows,
            rx.fragment(
                table(State.rows, _COLUMNS, label="Interactions"),
                pager(State.paging, back="Newer", forward="Older"),
            ),
            nothing,
        ),
        rx.cond(State.is_waiting, every(2, State.load)),
        actions=[
            search_filter("Search text or external id", "search", State.search),
            search_filter("Metadata, as key:value", "metadata", State.pair),
            select_filter("Scoring", "scoring", State.statuses, State.status),
            segments(State.verdicts, label="Verdict"),
        ],
    )


def _how_to_log() -> rx.Component:
    return empty_state(
        "messages-square",
        "No interactions yet",
        "Log a question with its answer and sources, and it is scored here within seconds.",
        snippet("Python", State.connect_code),
        every(2, State.load),
    )
