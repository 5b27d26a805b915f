"""Production traffic, as the overview and the Production page both show it."""

from typing import Any

import reflex as rx

from pages.components.charts import bar_chart, bars
from pages.components.layout import empty_state, section, snippet
from pages.components.marks import stats
from pages.components.widgets import Words, every
from state.traffic import Traffic
from state.traffic_charts import ScoreCard


def traffic_summary(traffic: Traffic | Any, *, with_usage: bool = False) -> rx.Component:
    charts = traffic.charts
    drawn = [
        bar_chart(charts.volume, title="Traffic", whole="Traces", part="Errors", look="errors"),
        bar_chart(charts.latency, title="Latency", whole="p90", part="Median", look="range"),
    ]
    if with_usage:
        drawn += [
            bar_chart(charts.tokens, title="Tokens", whole="All", part="Output", look="range"),
            bar_chart(charts.cost, title="Cost", whole="US dollars", look="plain"),
        ]
    return rx.el.div(
        stats(traffic.stats), rx.el.div(*drawn, class_name="charts paired"), class_name="section"
    )


def score_cards(traffic: Traffic | Any) -> rx.Component:
    more = traffic.more_scores
    show_all = rx.el.a(more.label, href=more.value, prevent_scroll_reset=True, class_name="link")
    return rx.cond(
        traffic.scores,
        section(
            "Scores",
            rx.el.div(rx.foreach(traffic.scores, _score_card), class_name="charts score-cards"),
            actions=[rx.cond(more.value, show_all)],
        ),
    )


def how_to_connect(code: Words, reload: Any) -> rx.Component:
    return empty_state(
        "activity",
        "No production traces yet",
        "Point any OpenTelemetry exporter at this server. Run this, and its trace appears here.",
        snippet("Python", code),
        every(2, reload),
    )


def _score_card(card: ScoreCard) -> rx.Component:
    return rx.el.figure(
        rx.el.figcaption(
            rx.el.strong(card.name, title=card.name, class_name="truncate"), rx.el.span(card.source)
        ),
        rx.el.p(
            rx.el.span(card.value, class_name="stat-value"),
            card.unit,
            rx.cond(
                card.failed.value,
                rx.el.a(card.failed.label, href=card.failed.value, class_name="link"),
            ),
            class_name="score-figure",
        ),
        rx.el.p(card.detail, class_name="score-detail"),
        bars(card.chart),
        class_name="chart card",
    )
