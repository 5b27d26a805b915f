"""Small marks: icons, badges, figures and progress."""

from typing import Any

import reflex as rx

from pages.components.widgets import Words
from state.parts import Badge, Fact, Stat


def icon(name: str) -> rx.Component:
    """A Lucide icon beside a label. It is hidden from screen readers."""
    return rx.icon(name, size=14, class_name="icon", aria_hidden="true")


def badge(shown: Badge | Any) -> rx.Component:
    """Each tone has a shape as well as a colour."""
    return rx.cond(shown.label, rx.el.span(shown.label, class_name="badge", data_tone=shown.tone))


def stats(figures: Any) -> rx.Component:
    return rx.el.div(rx.foreach(figures, _stat), class_name="stats")


def facts(rows: Any, *first: rx.Component) -> rx.Component:
    """Labelled values in one wrapping line."""

    def fact(row: Fact) -> rx.Component:
        return rx.el.div(rx.el.dt(row.label), rx.el.dd(row.value, title=row.value))

    return rx.el.dl(*first, rx.foreach(rows, fact), class_name="facts")


def progress(done: Any, total: Any, *, label: Words) -> rx.Component:
    return rx.el.label(rx.el.progress(value=done, max=total), label, class_name="progress")


def _stat(stat: Stat) -> rx.Component:
    parts = (
        rx.el.span(stat.label, class_name="stat-label"),
        rx.el.span(stat.value, class_name="stat-value"),
        rx.el.span(stat.note, class_name="stat-note"),
    )
    return rx.cond(
        stat.href,
        rx.el.a(*parts, href=stat.href, class_name="stat"),
        rx.el.div(*parts, class_name="stat"),
    )
