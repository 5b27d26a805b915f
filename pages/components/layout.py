"""The parts that a page is laid out with."""

from collections.abc import Callable, Sequence
from typing import Any

import reflex as rx

from pages.components.marks import icon
from pages.components.widgets import Words, copy_button
from state.frame import FrameState
from state.parts import Choice


def page_header(
    title: Words,
    *,
    lead: Words = None,
    parent: tuple[Words, Words] | None = None,
    actions: Sequence[rx.Component] = (),
) -> rx.Component:
    """`lead` is the page's answer in a sentence; `parent` a label and a path in this project."""
    trail = []
    if parent:
        link = rx.el.a(parent[0], href=f"{FrameState.project.href}{parent[1]}")
        trail = [link, icon("chevron-right")]
    return rx.el.header(
        rx.el.div(*trail, rx.el.h1(title, class_name="truncate"), class_name="page-title"),
        rx.el.div(*actions, class_name="actions"),
        rx.el.p(lead, class_name="lead") if lead is not None else rx.fragment(),
        class_name="page-header",
    )


def section(title: Words, *children: Any, actions: Sequence[rx.Component] = ()) -> rx.Component:
    return rx.el.section(
        rx.el.div(
            rx.el.h2(title), rx.el.div(*actions, class_name="actions"), class_name="section-head"
        ),
        *children,
        class_name="section",
    )


def tabs(choices: Any, *, label: str) -> rx.Component:
    """Links between views of one thing."""
    return rx.el.nav(rx.foreach(choices, _choice), aria_label=label, class_name="tabs")


def segments(choices: Any, *, label: str) -> rx.Component:
    """Links between the values of one filter."""
    return rx.el.nav(rx.foreach(choices, _choice), aria_label=label, class_name="segments")


def problem(place: Words) -> rx.Component:
    """What `_attempt(place)` in a handler was refused with."""
    message = FrameState.problems[place]
    return rx.cond(
        message,
        rx.el.p(icon("circle-alert"), message, role="alert", class_name="notice", data_tone="bad"),
    )


def notice(*children: Any) -> rx.Component:
    return rx.el.p(icon("info"), rx.el.span(*children), class_name="notice")


def warning(words: Words) -> rx.Component:
    return rx.el.p(icon("triangle-alert"), words, data_tone="warning", class_name="notice")


def empty_state(
    symbol: str,
    title: Words,
    advice: Words,
    *children: rx.Component,
    heading: Callable[..., rx.Component] = rx.el.h2,
) -> rx.Component:
    return rx.el.div(
        rx.el.span(icon(symbol), class_name="empty-icon"),
        heading(title),
        rx.el.p(advice),
        *children,
        class_name="empty",
    )


def snippet(title: str, code: Words) -> rx.Component:
    return rx.el.figure(
        rx.el.figcaption(title, copy_button(code)),
        rx.el.pre(code, tab_index=0),
        class_name="snippet",
    )


def _choice(choice: Choice) -> rx.Component:
    return rx.el.a(
        choice.label,
        rx.cond(choice.count, rx.el.span(choice.count, class_name="count")),
        href=choice.href,
        prevent_scroll_reset=True,
        aria_current=choice.is_current,
    )
