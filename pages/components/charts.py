"""Small charts, drawn with CSS."""

from typing import Any

import reflex as rx

from pages.components.widgets import Words, local_time
from state.charts import Bar, BarChart, Dot, DotChart, Interval
from state.histograms import Histogram, HistogramBar


def bar_chart(
    chart: BarChart | Any, *, title: str, whole: str, look: str, part: str = ""
) -> rx.Component:
    """`look` is `errors`, `range` or `plain`."""
    legend = {"whole": whole, "part": part}
    return rx.el.figure(
        rx.el.figcaption(
            rx.el.strong(title),
            *(rx.el.span(rx.el.i(class_name=key), name) for key, name in legend.items() if name),
        ),
        bars(chart),
        class_name=f"chart card {look}",
    )


def bars(chart: BarChart | Any) -> rx.Component:
    """Bars over time, each a link to its stretch."""

    def bar(shown: Bar) -> rx.Component:
        return rx.el.a(
            rx.el.i(style={"--size": shown.height}, class_name="whole"),
            rx.el.i(style={"--size": shown.part}, class_name="part"),
            rx.el.span(
                local_time(shown.start, chart.precision),
                rx.el.strong(shown.caption),
                class_name="tip",
            ),
            href=shown.href,
            aria_label=shown.caption,
            # A hundred bars would be a hundred stops; the time filter reaches the same traces.
            tab_index=-1,
        )

    return rx.fragment(
        rx.el.span(chart.top, class_name="chart-top"),
        rx.el.div(rx.foreach(chart.bars, bar), data_note=chart.note, class_name="bars"),
        rx.el.div(
            rx.foreach(chart.ticks, lambda tick: local_time(tick, chart.precision)),
            class_name="axis",
        ),
    )


def dot_chart(chart: DotChart | Any, *actions: rx.Component) -> rx.Component:
    """A dot for each experiment, which leads to it. A baseline is a square."""

    def dot(shown: Dot) -> rx.Component:
        return rx.el.a(
            shown.label,
            rx.el.span(shown.caption, class_name="tip"),
            href=shown.href,
            aria_label=shown.caption,
            style={"--x": shown.x, "--y": shown.y},
            data_baseline=shown.is_baseline,
            data_on_left=shown.x < 50,
        )

    line = rx.el.svg(
        rx.el.svg.polyline(points=chart.line),
        custom_attrs={"viewBox": "0 0 100 100", "preserveAspectRatio": "none"},
        aria_hidden="true",
    )
    return rx.el.figure(
        rx.el.figcaption(rx.el.strong(chart.title, class_name="truncate"), *actions),
        axis(chart.y_ticks),
        rx.el.div(line, rx.foreach(chart.dots, dot), class_name="dots"),
        axis(chart.x_ticks),
        class_name="chart card dot-chart",
    )


def histogram(shown: Histogram | Any) -> rx.Component:
    """Each bar that holds items leads to them."""

    def bar(each: HistogramBar) -> rx.Component:
        link = rx.el.a(
            rx.el.i(style={"--size": each.height}, class_name="whole"),
            rx.el.span(rx.el.strong(each.caption), class_name="tip"),
            href=each.href,
            aria_label=each.caption,
        )
        return rx.cond(each.href, link, rx.el.span())

    return rx.el.div(
        rx.el.div(rx.foreach(shown.bars, bar), class_name="bars"),
        axis(shown.ticks),
        class_name="histogram",
    )


def interval_plot(interval: Interval | Any, *, tone: Words, label: Words) -> rx.Component:
    """A point with whiskers against zero. The point is hollow unless the tone is good or bad."""
    return rx.el.div(
        rx.el.i(class_name="whiskers"),
        rx.el.i(class_name="point"),
        style={"--low": interval.low, "--point": interval.point, "--high": interval.high},
        role="img",
        aria_label=label,
        data_tone=tone,
        class_name="interval",
    )


def axis(ticks: Any) -> rx.Component:
    """Labels spread evenly from one end to the other."""
    return rx.el.div(
        rx.foreach(ticks, lambda tick: rx.el.span(tick)), class_name="axis", aria_hidden="true"
    )
