"""Production traffic, as the overview and the Production page both show it."""

from typing import Any

import reflex as rx

from pages.components.charts import bar_chart
from pages.components.marks import stats
from state.traffic import Traffic


def traffic_summary(traffic: Traffic | Any) -> rx.Component:
    return rx.el.div(
        stats(traffic.stats),
        rx.el.div(
            bar_chart(
                traffic.volume, title="Traffic", whole="Traces", part="Errors", look="errors"
            ),
            bar_chart(traffic.latency, title="Latency", whole="p90", part="Median", look="range"),
            class_name="charts",
        ),
        class_name="section",
    )
