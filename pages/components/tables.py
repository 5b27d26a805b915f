"""Tables and their paging."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import reflex as rx

from pages.components.marks import icon
from pages.components.widgets import Words


@dataclass(frozen=True)
class Column:
    title: str | rx.Component
    draw: Callable[[Any], Any]
    width: str = "auto"
    is_numeric: bool = False
    is_title_hidden: bool = False


@dataclass(frozen=True)
class ColumnGroup:
    """Numeric columns that only the state knows, such as one for each metric."""

    titles: Any
    cells: Callable[[Any], Any]
    draw: Callable[[Any], Any]
    width: str
    draw_title: Callable[[Any], Any] = lambda title: rx.el.span(title, title=title)


def table(
    rows: Any,
    columns: Sequence[Column | ColumnGroup],
    *,
    label: str,
    key: Callable[[Any], Any] | None = None,
) -> rx.Component:
    """Columns without a width share the rest. Give a `key` if rows can be ticked or unfolded."""

    def row(shown: Any) -> rx.Component:
        return rx.el.tr(*(_cells(column, shown) for column in columns), key=key and key(shown))

    return rx.el.div(
        rx.el.table(
            rx.el.thead(rx.el.tr(*map(_headings, columns))),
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


def _headings(column: Column | ColumnGroup) -> rx.Component:
    if isinstance(column, ColumnGroup):
        return rx.foreach(
            column.titles,
            lambda title: rx.el.th(
                column.draw_title(title), scope="col", width=column.width, class_name="numeric"
            ),
        )
    title = rx.el.span(column.title, class_name="visually-hidden" if column.is_title_hidden else "")
    return rx.el.th(title, scope="col", width=column.width, class_name=_alignment(column))


def _cells(column: Column | ColumnGroup, row: Any) -> rx.Component:
    if isinstance(column, ColumnGroup):
        return rx.foreach(
            column.cells(row), lambda cell: rx.el.td(column.draw(cell), class_name="numeric")
        )
    return rx.el.td(column.draw(row), class_name=_alignment(column))


def _alignment(column: Column) -> str:
    return "numeric" if column.is_numeric else ""
