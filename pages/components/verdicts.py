"""A comparison's verdict, and its metrics with their interval plots."""

from typing import Any

import reflex as rx

from pages.components.charts import axis, interval_plot
from pages.components.marks import badge, icon
from pages.components.tables import Column, table
from pages.components.widgets import Words
from state.verdicts import Figure, MetricRow, Verdict


def verdict_banner(
    verdict: Verdict | Any, *after: rx.Component, subject: Words = None
) -> rx.Component:
    return rx.el.div(
        badge(verdict.outcome),
        rx.el.div(
            rx.el.span(subject, class_name="soft") if subject is not None else rx.fragment(),
            rx.el.p(verdict.sentence),
        ),
        *after,
        data_tone=verdict.outcome.tone,
        class_name="verdict card",
    )


def metrics_table(
    verdict: Verdict | Any, *, title: str = "Metric", label: str = "Metrics"
) -> rx.Component:
    columns = [
        Column(title, _name, width="15%"),
        Column("Baseline", lambda row: figure(row.baseline), width="92px", is_numeric=True),
        Column("Candidate", lambda row: figure(row.candidate), width="92px", is_numeric=True),
        Column("Difference", lambda row: figure(row.difference), width="132px", is_numeric=True),
        Column("95% interval", _plot),
        Column("Result", _result, width="186px"),
        Column("Items", _items, width="108px", is_numeric=True),
    ]
    return rx.el.div(
        rx.cond(verdict.rows, table(verdict.rows, columns, label=label)),
        footnotes(verdict.notes),
        class_name="section metrics",
    )


def footnotes(notes: Any) -> rx.Component:
    entries = rx.foreach(notes, lambda note: rx.el.li(icon("info"), note))
    return rx.el.ul(entries, class_name="footnotes")


def figure(shown: Figure | Any) -> rx.Component:
    """A score over what it rests on."""
    return rx.fragment(
        rx.el.span(shown.value, class_name="figure"),
        rx.el.small(shown.note),
        rx.el.small(shown.warning, class_name="figure-warning"),
    )


def _name(row: MetricRow) -> rx.Component:
    return rx.fragment(
        rx.el.a(row.name, href=row.href, title=row.name, class_name="metric-name"),
        rx.el.small(row.note, title=row.note, class_name="truncate"),
        rx.el.small(row.direction),
    )


def _plot(row: MetricRow) -> rx.Component:
    return rx.el.div(
        rx.cond(
            row.has_interval, interval_plot(row.interval, tone=row.result.tone, label=row.sentence)
        ),
        axis(row.axis),
        class_name="plot",
    )


def _result(row: MetricRow) -> rx.Component:
    return rx.fragment(
        badge(row.result),
        rx.el.small(
            rx.el.span(row.p_value, title=row.test),
            rx.cond(row.detectable, rx.fragment(" · ", row.detectable)),
        ),
    )


def _items(row: MetricRow) -> rx.Component:
    def count(label: Words, href: Words) -> rx.Component:
        return rx.el.small(rx.cond(href, rx.el.a(label, href=href, class_name="link"), label))

    return rx.fragment(count(row.fixed, row.fixed_href), count(row.broken, row.broken_href))
