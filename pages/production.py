import reflex as rx

from pages.components.forms import search_filter
from pages.components.frame import page
from pages.components.layout import empty_state, page_header, section, segments, snippet
from pages.components.marks import badge
from pages.components.production_tabs import production_tabs
from pages.components.tables import Column, pager, row_link, table
from pages.components.traffic import traffic_summary
from pages.components.widgets import every, local_time
from state.production import ProductionState, TraceRow


def _name(row: TraceRow) -> rx.Component:
    return rx.fragment(row_link(row.name, row.href), rx.el.small(local_time(row.started, "second")))


_COLUMNS = [
    Column("Trace", _name, width="20%"),
    Column("Input and output", lambda row: rx.fragment(row.input, rx.el.small(row.output))),
    Column("Status", lambda row: badge(row.status), width="80px"),
    Column("Duration", lambda row: row.duration, width="92px", is_numeric=True),
    Column("Tokens", lambda row: row.tokens, width="76px", is_numeric=True),
    Column("Cost", lambda row: row.cost, width="100px", is_numeric=True),
]


@page("/projects/[slug]/production", title="Production", state=ProductionState)
def production() -> rx.Component:
    return rx.cond(
        ProductionState.connect_code,
        rx.fragment(page_header("Production"), production_tabs("Traffic"), _how_to_connect()),
        rx.fragment(
            page_header(
                "Production", lead=ProductionState.traffic.sentence, actions=_time_filter()
            ),
            production_tabs("Traffic"),
            traffic_summary(ProductionState.traffic),
            _traces(),
        ),
    )


def _time_filter() -> list[rx.Component]:
    bounds = rx.foreach(ProductionState.exact_bounds, lambda bound: local_time(bound))
    return [
        rx.el.span(bounds, class_name="bounds"),
        segments(ProductionState.ranges, label="Time range"),
    ]


def _traces() -> rx.Component:
    nothing = empty_state(
        "search",
        "No traces match",
        "Try other words, or a longer stretch of time.",
        rx.el.a(ProductionState.wider.label, href=ProductionState.wider.value, class_name="button"),
    )
    return section(
        "Traces",
        rx.cond(
            ProductionState.rows,
            rx.fragment(
                table(ProductionState.rows, _COLUMNS, label="Traces"),
                pager(ProductionState.paging, back="Newest", forward="Older"),
            ),
            nothing,
        ),
        actions=[
            search_filter("Search text or trace id", "search", ProductionState.search),
            segments(ProductionState.statuses, label="Status"),
        ],
    )


def _how_to_connect() -> rx.Component:
    return empty_state(
        "activity",
        "No production traces yet",
        "Point any OpenTelemetry exporter at this server. Run this, and its trace appears here.",
        snippet("Python", ProductionState.connect_code),
        every(2, ProductionState.load),
    )
