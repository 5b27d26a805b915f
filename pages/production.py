import reflex as rx

from pages.components.collect import collect_in_row
from pages.components.fields import area_field, check_field
from pages.components.forms import button, form_dialog, search_filter, text_field
from pages.components.frame import page
from pages.components.layout import empty_state, section, segments
from pages.components.marks import badge, icon
from pages.components.production_filters import filtered_tab
from pages.components.tables import Column, pager, row_link, table
from pages.components.traffic import score_cards, traffic_summary
from pages.components.widgets import followed, local_time
from state.parts import Option
from state.production import TRACE_FILTERS, ProductionState
from state.production_tabs import ProductionTabsState
from state.trace_table import TraceRow


def _name(row: TraceRow) -> rx.Component:
    return rx.fragment(row_link(row.name, row.href), rx.el.small(local_time(row.started, "second")))


def _scores(row: TraceRow) -> rx.Component:
    badges = rx.el.div(rx.foreach(row.scores, badge))
    return rx.el.div(badges, row.more_scores, class_name="row-scores")


_COLUMNS = [
    Column("Trace", _name, width="16%"),
    Column("Input and output", lambda row: rx.fragment(row.input, rx.el.small(row.output))),
    Column("Scores", _scores, width="205px"),
    Column("Status", lambda row: badge(row.status), width="78px"),
    Column("Duration", lambda row: row.duration, width="80px", is_numeric=True),
    Column(
        "Cost, tokens",
        lambda row: rx.fragment(row.cost, rx.el.small(row.tokens)),
        width="100px",
        is_numeric=True,
    ),
    Column(
        "Dataset",
        lambda row: collect_in_row(row.id, has_input=row.input),
        width="54px",
        is_title_hidden=True,
    ),
]


@page("/projects/[slug]/production", title="Production", state=ProductionState)
def production() -> rx.Component:
    return filtered_tab(
        "Traffic",
        traffic_summary(ProductionState.traffic, with_usage=True),
        score_cards(ProductionState.traffic),
        rx.el.div(_traces(), id="traces"),
        lead=ProductionState.traffic.sentence,
        reload=ProductionState.load,
    )


def _traces() -> rx.Component:
    state = ProductionState
    nothing = empty_state(
        "search",
        "No traces match",
        "Try fewer filters, or a longer stretch of time.",
        rx.el.a(state.wider.label, href=state.wider.value, class_name="button"),
    )
    listed = rx.el.div(
        table(state.rows, _COLUMNS, label="Traces", key=lambda row: row.id),
        pager(state.paging, back="Newest", forward="Older"),
        class_name="section",
    )
    show = button(icon("arrow-up"), state.waiting, look="primary", on_click=state.follow(False))
    return section(
        "Traces",
        rx.cond(state.chips, rx.el.div(rx.foreach(state.chips, _chip), class_name="actions")),
        rx.cond(state.filters["failed_score"] | state.filters["needs_review"], _to_interactions()),
        followed(
            rx.el.div(rx.cond(state.waiting, show), role="status", class_name="waiting"),
            rx.cond(state.rows, listed, nothing),
            seconds=2,
            is_live=state.is_live,
            on_tick=state.follow,
        ),
        actions=[
            rx.cond(state.live_switch, _live_switch()),
            search_filter("Search text or trace id", "search", state.search),
            segments(state.statuses, label="Status"),
            _filters(),
            rx.el.a(
                icon("download"),
                "Export JSONL",
                href=state.export_href,
                reload_document=True,
                class_name="button",
            ),
        ],
    )


def _to_interactions() -> rx.Component:
    query = ProductionTabsState.shared_query
    href = f"{ProductionState.project.href}/interactions{query}{rx.cond(query, '&', '?')}failed=1"
    link = rx.el.a("failed interactions", href=href, class_name="link")
    return rx.el.p("The counts above also cover ", link, ".", class_name="soft")


def _chip(chip: Option) -> rx.Component:
    return rx.el.a(
        rx.el.span("Remove filter ", class_name="visually-hidden"),
        chip.label,
        icon("x"),
        href=chip.value,
        class_name="button small chip",
    )


def _live_switch() -> rx.Component:
    is_live = ProductionState.is_live
    return rx.el.a(
        rx.cond(is_live, rx.fragment(icon("pause"), "Live"), rx.fragment(icon("play"), "Paused")),
        href=ProductionState.live_switch,
        title=rx.cond(is_live, "Stop adding new traces", "Add new traces as they come"),
        data_live=is_live,
        prevent_scroll_reset=True,
        replace=True,
        class_name="button quiet",
    )


def _filters() -> rx.Component:
    typed, seen = ProductionState.filters, ProductionState.suggestions

    def field(label: str, name: str, values: str) -> rx.Component:
        options = rx.cond(seen[values], rx.foreach(seen[values], lambda v: rx.el.option(value=v)))
        return rx.el.div(
            text_field(label, name, default_value=typed[name], list=values),
            rx.el.datalist(options, custom_attrs={"id": values}),
        )

    def lines(label: str, name: str, values: str, how: str, common: str) -> rx.Component:
        found = rx.cond(seen[values], f" {common}: {seen[values][:5].join(', ')}", "")
        return area_field(label, name, default_value=typed[name], hint=f"{how}{found}")

    return form_dialog(
        TRACE_FILTERS,
        rx.el.div(
            field("Trace name", "name", "names"),
            field("User", "user_id", "users"),
            field("Session", "session_id", "sessions"),
            class_name="field-row",
        ),
        lines("Tags", "tag", "tags", "One to a line.", "Common"),
        lines("Metadata", "metadata", "metadata_keys", "One key:value to a line.", "Common keys"),
        text_field(
            "Failed score",
            "failed_score",
            default_value=typed["failed_score"],
            hint="The name of a score that the trace failed.",
        ),
        check_field(
            "Needs review: failed any score, or a judge could not score it",
            "needs_review",
            default_checked=typed["needs_review"] != "",
        ),
        trigger=button(icon("list-filter"), "Filters"),
        on_open=ProductionState.suggest,
        title="Filter traces",
        description="A trace must match every filter. The figures above the table do not change.",
        action="Apply",
        on_submit=ProductionState.apply_filters,
    )
