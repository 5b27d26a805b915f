"""Tables and their paging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import reflex as rx

from pages.components.marks import icon
from pages.components.widgets import Words


@dataclass(frozen=True)
class Column:
    title: str
    draw: Callable[[Any], Any]
    width: str = "auto"
    is_numeric: bool = False
    is_title_hidden: bool = False


def table(rows: Any, columns: Sequence[Column], *, label: str) -> rx.Component:
    """Columns without a width share what the others leave."""

    def heading(column: Column) -> rx.Component:
        title = rx.el.span(
            column.title, class_name="visually-hidden" if column.is_title_hidden else ""
        )
        return rx.el.th(title, scope="col", width=column.width, class_name=_alignment(column))

    def row(shown: Any) -> rx.Component:
        return rx.el.tr(*(rx.el.td(c.draw(shown), class_name=_alignment(c)) for c in columns))

    return rx.el.div(
        rx.el.table(
            rx.el.thead(rx.el.tr(*map(heading, columns))),
            rx.el.tbody(rx.foreach(rows, row)),
            aria_label=label,
        ),
        class_name="table",
    )


def row_link(text: Words, href: Words) -> rx.Component:
    """A link that makes its whole row clickable."""
    return rx.el.a(text, href=href, class_name="row-link")


def pager(paging: Any, *, back: str = "Previous", forward: str = "Next") -> rx.Component:
    def step(href: Words, *content: Any) -> rx.Component:
        return rx.cond(
            href,
            rx.el.a(*content, href=href, class_name="button small"),
            rx.el.button(*content, disabled=True, class_name="button small"),
        )

    return rx.el.nav(
        rx.el.span(paging.summary),
        rx.cond(
            paging.back | paging.forward,
            rx.el.div(
                step(paging.back, icon("chevron-left"), back),
                step(paging.forward, forward, icon("chevron-right")),
                class_name="actions",
            ),
        ),
        aria_label="Pages",
        class_name="pager",
    )


def _alignment(column: Column) -> str:
    return "numeric" if column.is_numeric else ""
