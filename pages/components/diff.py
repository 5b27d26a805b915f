"""Draws `state.diff.diff_of`. A removal is struck out and an addition underlined."""

from typing import Any

import reflex as rx

from state.diff import Change, Diff, Piece


def diff(shown: Diff | Any, *, same: str = "No difference.") -> rx.Component:
    """`same` stands in for the changes when there are none."""
    return rx.el.div(
        rx.cond(
            shown.changes, rx.foreach(shown.changes, _change), rx.el.p(same, class_name="soft")
        ),
        rx.cond(shown.is_cut, rx.el.p("There are more changes than fit here.", class_name="soft")),
        class_name="diff",
    )


def _change(change: Change) -> rx.Component:
    return rx.el.div(
        rx.cond(
            change.path,
            rx.el.div(rx.el.code(change.path), rx.el.small(change.verb), class_name="diff-key"),
        ),
        rx.el.div(rx.foreach(change.pieces, _piece), dir="auto", class_name="prose"),
        class_name="diff-change",
    )


def _piece(piece: Piece) -> rx.Component:
    return rx.fragment(
        rx.match(
            piece.side,
            ("removed", rx.el.del_(piece.text)),
            ("added", rx.el.ins(piece.text)),
            rx.el.span(piece.text, data_side=piece.side),
        )
    )
