"""A subject's scores, with explanations, judgments, and reasons where there is no score."""

from typing import Any

import reflex as rx

from pages.components.content import folded, text
from pages.components.marks import badge, facts
from pages.components.widgets import clipped, every
from state.scores_panel import ScoreRow, ScoresPanel


def scores_panel(panel: ScoresPanel | Any, reload: Any) -> rx.Component:
    """`reload` is sent every two seconds while a score is awaited."""
    return rx.fragment(
        rx.el.ul(
            rx.foreach(panel.rows, lambda row: _score(row, panel)),
            aria_label="Scores",
            class_name="scores",
        ),
        rx.cond(panel.is_waiting, every(2, reload)),
    )


def score_marks(marks: Any) -> rx.Component:
    return rx.el.span(rx.foreach(marks, badge), class_name="score-marks")


def folded_scores(panel: ScoresPanel | Any, reload: Any) -> rx.Component:
    """One line of badges that opens into the panel."""
    title = rx.fragment("Scores", score_marks(panel.marks), rx.el.span(panel.summary))
    return folded(title, rx.el.div(scores_panel(panel, reload), class_name="card scores-fold"))


def _score(row: ScoreRow, panel: ScoresPanel) -> rx.Component:
    toggle = rx.el.a(
        rx.cond(row.is_open, "Hide judgment", "Show judgment"),
        href=row.judgment_href,
        prevent_scroll_reset=True,
        replace=True,
        class_name="link",
    )
    judgment = rx.el.div(
        facts(panel.judgment.facts),
        rx.el.h3("The model's reply"),
        text(panel.judgment.reply),
        folded("What was sent", text(panel.judgment.request)),
        class_name="judgment",
    )
    return rx.el.li(
        rx.el.div(
            rx.el.strong(row.name, title=row.name, class_name="truncate"),
            rx.el.span(row.value, class_name="score-value truncate"),
            badge(row.verdict),
            class_name="score-head",
        ),
        rx.cond(
            row.explanation,
            clipped(rx.el.div(row.explanation, dir="auto", class_name="prose"), lines=6),
        ),
        rx.cond(
            (row.about != "") | (row.judgment_href != ""),
            rx.el.p(
                rx.el.span(row.about), rx.cond(row.judgment_href, toggle), class_name="score-foot"
            ),
        ),
        rx.cond(row.is_open, judgment),
    )
