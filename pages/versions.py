import reflex as rx

from pages.components.charts import interval_plot
from pages.components.forms import select_filter
from pages.components.frame import page
from pages.components.layout import empty_state, notice, section, snippet
from pages.components.marks import badge
from pages.components.production_filters import filtered_tab
from pages.components.tables import Column, ColumnGroup, row_link, table
from pages.components.widgets import local_time
from state.versions import RateRow, RateTable, VersionsState

_FIGURES = ["Traces", "Median", "p90", "p99", "Tokens each", "Cost each"]
_VERSIONS = [
    Column("Version", lambda row: row_link(row.name, row.href)),
    Column("First seen", lambda row: local_time(row.first_seen), width="156px"),
    Column("Last seen", lambda row: local_time(row.last_seen), width="156px"),
    ColumnGroup(_FIGURES, lambda row: row.cells, lambda cell: cell, width="94px"),
]


def _plot(row: RateRow) -> rx.Component:
    return rx.cond(row.bounds, interval_plot(row.interval, tone=row.verdict.tone, label=row.bounds))


_RATES = [
    Column(
        "Version",
        lambda row: rx.fragment(row_link(row.version, row.href), rx.el.small(row.mean)),
        width="16%",
    ),
    Column(
        "Rate",
        lambda row: rx.fragment(row.rate, rx.el.small(row.counts)),
        width="130px",
        is_numeric=True,
    ),
    Column("95% interval", lambda row: row.bounds, width="140px", is_numeric=True),
    Column("Intervals side by side", _plot, is_title_hidden=True),
    Column(
        "Against the baseline",
        lambda row: rx.fragment(row.difference, rx.el.small(row.difference_bounds)),
        width="150px",
        is_numeric=True,
    ),
    Column("Verdict", lambda row: badge(row.verdict), width="160px"),
]


@page(
    "/projects/[slug]/production/versions",
    title="Versions",
    section="Production",
    state=VersionsState,
)
def versions() -> rx.Component:
    state = VersionsState
    baseline = select_filter("Baseline", "baseline", state.baselines, state.baseline)
    compared = rx.fragment(
        section(
            "Traffic, latency and cost",
            table(state.rows, _VERSIONS, label="Versions"),
            actions=[rx.cond(state.baselines[1].value, baseline)],
        ),
        rx.foreach(state.rates, _rates),
        notice(
            "Versions serve different requests at different times, so a difference here may have "
            "another cause. An experiment compares them on the same inputs."
        ),
    )
    nothing = empty_state(
        "git-branch",
        "No versions here",
        "Name each release where your application starts, and they are compared on this page.",
        snippet("Shell", 'export OTEL_RESOURCE_ATTRIBUTES="service.version=1.4.0"'),
    )
    return filtered_tab(
        "Versions",
        rx.cond(state.rows, compared, nothing),
        lead=state.sentence,
        reload=state.load,
        by_version=False,
    )


def _rates(rates: RateTable) -> rx.Component:
    return rx.el.div(
        section(rates.title, table(rates.rows, _RATES, label=rates.title)), class_name="rates"
    )
