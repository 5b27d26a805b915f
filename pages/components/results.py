"""What the pages of experiments and comparisons share: items, promoting and deleting."""

from typing import Any

import reflex as rx

from opengrade_app import limits
from pages.components.content import documents, folded, text
from pages.components.fields import area_field, check_field
from pages.components.forms import button, confirm_dialog, form_dialog, text_field
from pages.components.layout import section, warning
from pages.components.marks import badge, icon
from pages.components.tables import Column, table
from pages.components.widgets import Words, local_time
from state.access import AccessState
from state.promotion import PROMOTE, Move, PromotingState
from state.results import Output, Question


def question_cell(question: Question | Any) -> rx.Component:
    expected = rx.el.div(
        rx.el.small("Expected"), text(question.expected, lines=3), class_name="expected"
    )
    return rx.el.div(
        rx.cond(question.key, rx.el.code(question.key, class_name="item-key truncate")),
        text(question.input, lines=6),
        rx.cond(question.expected.body, expected),
        class_name="item-cell",
    )


def output_cell(
    output: Output | Any, *head: rx.Component, body: rx.Component | None = None
) -> rx.Component:
    """`body` is drawn in place of the output's text."""
    trace = rx.cond(output.trace_href, rx.el.a("Trace", href=output.trace_href, class_name="link"))
    return rx.el.div(
        rx.el.div(*head, trace, class_name="side-head"),
        rx.el.div(text(output.error, lines=4), class_name="side-error"),
        text(output.text, lines=6) if body is None else body,
        rx.cond(output.documents, folded(output.documents_title, documents(output.documents))),
        class_name="item-cell",
    )


def delete_dialog(name: Words, on_confirm: Any) -> rx.Component:
    return confirm_dialog(
        trigger=button(icon("trash-2"), look="quiet", aria_label=f"Delete {name}", title="Delete"),
        title=f"Delete {name}?",
        consequence="Its outputs, scores and aliases go with it, for good. The dataset stays.",
        action="Delete experiment",
        on_confirm=on_confirm,
    )


def promote_dialog(state: type[PromotingState], *, note: Words = "") -> rx.Component:
    """`note` is what the note says until it is edited."""
    promotion = state.promotion
    dialog = form_dialog(
        PROMOTE,
        rx.cond(promotion.caution, warning(promotion.caution)),
        text_field(
            "Alias",
            "alias",
            default_value=promotion.usual_alias,
            hint=promotion.hint,
            required=True,
            max_length=limits.NAME_CHARACTERS,
        ),
        area_field(
            "Note",
            "note",
            default_value=note,
            hint="Why it is the baseline now. The history keeps this.",
            max_length=limits.NOTE_CHARACTERS,
        ),
        rx.cond(state.needs_force, check_field("Force the move", "force")),
        trigger=button(icon("flag"), "Promote to baseline"),
        title=f"Promote {promotion.name}",
        description="Gates that name this alias will compare with this experiment from now on.",
        action="Promote",
        on_submit=state.promote,
    )
    return rx.cond(AccessState.can_write & promotion.is_possible, dialog)


def baseline_history(moves: Any) -> rx.Component:
    def target(move: Move) -> rx.Component:
        link = rx.el.a(move.experiment, href=move.href, class_name="link")
        return rx.cond(move.href, link, rx.el.span(move.experiment, class_name="soft"))

    columns = [
        Column("Alias", lambda move: badge(move.alias), width="140px"),
        Column("Moved to", target, width="26%"),
        Column("Note", lambda move: rx.el.span(move.note, class_name="wrapped")),
        Column("When", lambda move: local_time(move.created_at), width="150px", is_numeric=True),
    ]
    history = table(moves, columns, label="Baseline history")
    return rx.cond(moves, section("Baseline history", history))
