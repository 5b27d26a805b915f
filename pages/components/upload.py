"""Dialogs that turn a file into a dataset, more items, or scored experiments."""

from typing import Any

import reflex as rx

from opengrade_app import limits
from pages.components.fields import check_field, select_field
from pages.components.forms import Look, button, text_field
from pages.components.layout import notice, problem
from pages.components.marks import icon
from pages.components.widgets import FileForm, Words
from state.access import AccessState
from state.upload import MORE_ITEMS, NEW_DATASET, NEW_EXPERIMENT, FileColumn, UploadState

_ITEM_TARGETS = {
    "input": "Input",
    "expected_output": "Expected output",
    "actual_output": "Output, kept on the item",
    "context": "Documents or context",
    "expected_doc_ids": "Expected document ids",
    "key": "Key (your own id)",
    "source_trace_id": "Source trace id",
    "metadata": "Metadata",
    "ignore": "Leave out",
}
_EXPERIMENT_TARGETS = _ITEM_TARGETS | {
    "actual_output": "Output: one experiment",
    "latency_ms": "Latency in ms",
    "total_tokens": "Tokens used",
    "cost_usd": "Cost in dollars",
    "error": "The application's error",
}
# A change to a control with this mark has the file checked again.
_CHECKED: dict[str, Any] = {"data_checked": ""}


def new_experiment_dialog(*, look: Look = "primary") -> rx.Component:
    """A button and its dialog, for any page of a project. It ends on the list of experiments."""
    evaluators = rx.foreach(
        UploadState.evaluators,
        lambda option: check_field(
            option.label,
            "evaluators[]",
            value=option.value,
            default_checked=option.value == "exact_match",
        ),
    )
    return _dialog(
        NEW_EXPERIMENT,
        rx.el.input(type="hidden", name="make_experiments", value="true"),
        rx.el.div(
            _name_field(),
            select_field(
                "Dataset", "dataset_id", UploadState.datasets, none="A new one", **_CHECKED
            ),
            select_field("Metrics set", "metrics_set_id", UploadState.metrics_sets, none="None"),
            class_name="field-row",
        ),
        rx.el.fieldset(rx.el.legend("Score with"), rx.el.div(evaluators, class_name="checks grid")),
        trigger=button(icon("flask-conical"), "New experiment from a file", look=look),
        title="New experiment from a file",
        description="A row for each question, and a column for each model's or prompt's outputs. "
        "With several, the first is the baseline of the others.",
        action="Import and score",
        targets=_EXPERIMENT_TARGETS,
    )


def new_dataset_dialog() -> rx.Component:
    return _dialog(
        NEW_DATASET,
        _name_field(),
        trigger=button(icon("upload"), "Upload dataset", look="primary"),
        title="Upload a dataset",
        description="A row for each item, under a header that names the columns.",
    )


def more_items_dialog(dataset_id: Words) -> rx.Component:
    return _dialog(
        MORE_ITEMS,
        rx.el.input(type="hidden", name="dataset_id", value=dataset_id),
        check_field("Replace the items with the file's", "replace", **_CHECKED),
        trigger=button(icon("upload"), "Upload items"),
        title="Upload items",
        description="They go to the newest version, or to a new one if that has been scored.",
    )


def _dialog(
    name: str,
    *fields: rx.Component,
    trigger: rx.Component,
    title: str,
    description: str,
    action: str = "Import",
    targets: dict[str, str] = _ITEM_TARGETS,
) -> rx.Component:
    sheet = UploadState.sheet
    form = FileForm.create(
        rx.cond(sheet.columns, _columns(targets)),
        rx.cond(sheet.bad_rows, _bad_rows()),
        rx.foreach(sheet.notes, lambda note: notice(note)),
        # Present from the start, so that the first check of a file already knows of them.
        rx.el.div(*fields, hidden=sheet.columns.length() == 0, class_name="fields"),
        problem(name),
        rx.el.div(
            rx.el.span(sheet.summary, class_name="summary soft"),
            rx.dialog.close(button("Cancel")),
            button(action, look="primary", type="submit", disabled=~sheet.can_import),
            class_name="actions",
        ),
        action=UploadState.action,
        accept=".csv,.tsv,.tab,.txt,.xlsx,.xlsm,.json,.jsonl,.ndjson",
        max_bytes=limits.IMPORT_BYTES,
        on_preview=UploadState.show_preview,
        on_refusal=UploadState.show_refusal,
        on_done=UploadState.finish,
    )
    dialog = rx.dialog.root(
        rx.dialog.trigger(trigger),
        rx.dialog.content(
            rx.dialog.title(title),
            rx.dialog.description(description),
            form,
            on_interact_outside=rx.prevent_default,
            class_name="dialog wide",
        ),
        open=UploadState.open_dialog == name,
        on_open_change=lambda is_open: UploadState.toggle(name, is_open),
    )
    return rx.cond(AccessState.can_write, dialog)


def _name_field() -> rx.Component:
    return text_field(
        "Name", "name", placeholder=UploadState.sheet.name, max_length=limits.NAME_CHARACTERS
    )


def _columns(targets: dict[str, str]) -> rx.Component:
    def row(column: FileColumn) -> rx.Component:
        choice = rx.el.select(
            *(rx.el.option(label, value=target) for target, label in targets.items()),
            name="targets[]",
            default_value=column.target,
            aria_label=f"Use {column.name} as",
            class_name="input",
            **_CHECKED,
        )
        return rx.el.tr(
            rx.el.td(rx.el.strong(column.name), title=column.name),
            rx.el.td(choice),
            rx.foreach(column.examples, lambda cell: rx.el.td(cell, title=cell, class_name="soft")),
        )

    columns: Any = UploadState.sheet.columns
    head = rx.el.tr(
        rx.el.th("Column", scope="col", width="22%"),
        rx.el.th("Use as", scope="col", width="216px"),
        rx.el.th("First rows", scope="col", col_span=columns[0].examples.length()),
    )
    body = rx.el.tbody(rx.foreach(columns, row), key=UploadState.n_files)
    return rx.el.div(rx.el.table(rx.el.thead(head), body, aria_label="Columns"), class_name="table")


def _bad_rows() -> rx.Component:
    rows = rx.foreach(
        UploadState.sheet.bad_rows, lambda bad: rx.el.li(rx.el.strong(bad.label), " ", bad.value)
    )
    return rx.el.div(
        rx.el.h3(icon("triangle-alert"), UploadState.sheet.bad_rows_title),
        rx.el.ul(rows, aria_label="Bad rows", tab_index=0),
        data_tone="warning",
        class_name="bad-rows",
    )
