"""The controls that add a trace to a dataset."""

from typing import Any

import reflex as rx

from pages.components.fields import area_field, hidden_field, select_field
from pages.components.forms import button, form_dialog, text_field
from pages.components.library import for_writers
from pages.components.marks import icon
from pages.components.widgets import Words
from state.collect import ADD_TRACE, CollectState


def collect_in_row(trace_id: Words, *, has_input: Words) -> rx.Component:
    item: Any = CollectState.placed[trace_id]
    add, added = f"Add to “{CollectState.target}”", f"In “{item.label}”"
    plus = button(
        icon("list-plus"),
        look="quiet",
        title=add,
        aria_label=add,
        on_click=CollectState.add(trace_id),
    )
    return rx.cond(
        item.value,
        rx.el.a(
            icon("check"),
            href=item.value,
            title=added,
            aria_label=added,
            class_name="button quiet collected",
        ),
        rx.cond(has_input, for_writers(plus)),
    )


def collect(trace_id: Words) -> rx.Component:
    item: Any = CollectState.placed[trace_id]

    def label(text: str) -> rx.Component:
        return rx.el.span(text, class_name="truncate")

    add = button(
        icon("list-plus"),
        label(f"Add to “{CollectState.target}”"),
        on_click=CollectState.add(trace_id),
    )
    return rx.el.div(
        rx.cond(
            item.value,
            rx.el.a(
                icon("check"), label(f"In “{item.label}”"), href=item.value, class_name="button"
            ),
            for_writers(add),
        ),
        for_writers(_dialog(trace_id)),
        class_name="split-button",
    )


def _dialog(trace_id: Words) -> rx.Component:
    more = "Choose a dataset or an expected output"
    return form_dialog(
        ADD_TRACE,
        hidden_field("trace_id", trace_id),
        rx.el.div(
            select_field("Dataset", "dataset", CollectState.datasets),
            text_field("Or a new one", "new_dataset", placeholder="Its name"),
            class_name="field-row",
        ),
        area_field(
            "Expected output",
            "expected_output",
            hint="Optional. Write the right answer, which may not be the one production gave.",
        ),
        trigger=button(icon("chevron-down"), title=more, aria_label=more),
        title="Add to a dataset",
        description="The item takes this trace's input, and keeps a link to the trace.",
        action="Add item",
        on_submit=CollectState.add_as_typed,
    )
