from typing import Any

import reflex as rx

from pages.components.charts import dot_chart
from pages.components.experiment_tabs import experiment_tabs
from pages.components.forms import button, search_filter, select_filter
from pages.components.frame import page
from pages.components.layout import empty_state, notice, page_header, section, snippet
from pages.components.marks import badge, progress
from pages.components.results import delete_dialog
from pages.components.tables import Column, ColumnGroup, pager, table
from pages.components.upload import new_experiment_dialog
from pages.components.verdicts import figure, verdict_banner
from pages.components.widgets import checkbox, every, local_time
from state.access import AccessState
from state.experiments import ExperimentRow, ExperimentsState, Heading


@page("/projects/[slug]/experiments", title="Experiments", state=ExperimentsState)
def experiments() -> rx.Component:
    latest = ExperimentsState.latest
    to_latest = rx.el.a("Open comparison", href=latest.href, class_name="button")
    return rx.fragment(
        page_header("Experiments", actions=[new_experiment_dialog()]),
        experiment_tabs("Results"),
        rx.cond(
            latest.href,
            verdict_banner(latest.verdict, to_latest, subject=f"Latest: {latest.title}"),
        ),
        rx.cond(ExperimentsState.trend.chart.dots, _trend()),
        rx.cond(ExperimentsState.start_code, _how_to_start(), _list()),
        every(2, ExperimentsState.load),
    )


def _trend() -> rx.Component:
    trend = ExperimentsState.trend
    return rx.el.div(
        dot_chart(
            trend.chart,
            rx.el.span(rx.el.i(class_name="baseline-key"), "Has an alias"),
            select_filter("Trend of", "trend", trend.metrics, trend.metric),
        ),
        class_name="trend",
    )


def _sorter(heading: Heading | Any) -> rx.Component:
    return rx.el.a(
        heading.label,
        rx.el.span(heading.arrow, aria_hidden="true"),
        href=heading.href,
        title=f"Sort by {heading.label}",
        prevent_scroll_reset=True,
        aria_current=heading.arrow != "",
        class_name="sorter",
    )


def _list() -> rx.Component:
    columns = [
        Column("Pick", _pick, width="42px", is_title_hidden=True),
        Column(_sorter(ExperimentsState.by_name), _name),
        Column(_sorter(ExperimentsState.by_time), _status, width="150px"),
        ColumnGroup(
            ExperimentsState.metrics,
            lambda row: row.scores,
            figure,
            width="116px",
            draw_title=_sorter,
        ),
        Column("Actions", _actions, width="124px", is_numeric=True, is_title_hidden=True),
    ]
    href = ExperimentsState.picked_href
    return section(
        "All experiments",
        rx.cond(
            ExperimentsState.rows,
            rx.el.div(
                table(ExperimentsState.rows, columns, label="Experiments", key=lambda row: row.id),
                style={"--metrics": ExperimentsState.metrics.length()},
                class_name="board",
            ),
            notice("No experiment matches."),
        ),
        pager(ExperimentsState.paging),
        actions=[
            rx.el.span(
                ExperimentsState.picked_summary, role="status", class_name="picked soft truncate"
            ),
            rx.cond(
                href,
                rx.el.a("Compare picked", href=href, class_name="button primary"),
                button("Compare picked", disabled=True),
            ),
            search_filter("Search experiments", "search", ExperimentsState.search),
        ],
    )


def _pick(row: ExperimentRow) -> rx.Component:
    return checkbox(
        f"Pick {row.name}",
        ExperimentsState.picked.contains(row.id),
        lambda is_picked: ExperimentsState.pick(row.id, is_picked),
    )


def _name(row: ExperimentRow) -> rx.Component:
    return rx.fragment(
        rx.el.div(
            rx.el.a(row.name, href=row.href, title=row.name, class_name="truncate"),
            rx.foreach(row.aliases, badge),
            class_name="experiment-name",
        ),
        rx.el.small(row.dataset, title=row.dataset),
    )


def _status(row: ExperimentRow) -> rx.Component:
    return rx.fragment(
        rx.cond(
            row.is_scoring,
            progress(row.percent_done, 100, label=f"{row.percent_done}%"),
            badge(row.status),
        ),
        rx.el.small(local_time(row.created_at)),
    )


def _actions(row: ExperimentRow) -> rx.Component:
    cancel = button(
        "Cancel",
        look="quiet",
        aria_label=f"Cancel {row.name}",
        on_click=ExperimentsState.cancel(row.id),
    )
    delete = delete_dialog(row.name, ExperimentsState.delete(row.id))
    compare = rx.el.a(
        "Compare",
        href=row.compare_href,
        aria_label=f"Compare {row.name} with its baseline",
        class_name="link",
    )
    return rx.el.div(
        rx.cond(row.compare_href, compare),
        rx.cond(AccessState.can_write, rx.cond(row.is_scoring, cancel, delete)),
        class_name="row-actions",
    )


def _how_to_start() -> rx.Component:
    return empty_state(
        "flask-conical",
        "No experiments yet",
        "An experiment is one configuration of your application, run on a dataset and scored. "
        "This makes two and compares them; swap in your own application and questions.",
        snippet("Python", ExperimentsState.start_code),
    )
