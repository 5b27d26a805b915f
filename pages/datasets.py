import reflex as rx

from opengrade_app import limits
from pages.components.experiment_tabs import experiment_tabs
from pages.components.fields import area_field
from pages.components.forms import (
    button,
    confirm_dialog,
    export_links,
    form_dialog,
    search_filter,
    text_field,
)
from pages.components.frame import page
from pages.components.layout import empty_state, notice, page_header, section
from pages.components.library import (
    CREATED,
    NAME,
    VERSION,
    for_writers,
    name_field,
    parts,
    version_picker,
)
from pages.components.marks import icon
from pages.components.tables import Column, pager, table
from pages.components.upload import more_items_dialog, new_dataset_dialog, new_experiment_dialog
from state.datasets import EMPTY_DATASET, NEW_ITEM, DatasetsState, DatasetState, ItemRow


@page("/projects/[slug]/datasets", title="Datasets", section="Experiments", state=DatasetsState)
def datasets() -> rx.Component:
    size = Column("Items", lambda row: row.n_items, width="110px", is_numeric=True)
    actions = [for_writers(_empty_dataset()), new_experiment_dialog(look=""), new_dataset_dialog()]
    return rx.fragment(
        page_header("Experiments", actions=actions),
        experiment_tabs("Datasets"),
        rx.cond(
            DatasetsState.rows,
            table(DatasetsState.rows, [NAME, size, VERSION, CREATED], label="Datasets"),
            empty_state(
                "table-2",
                "No datasets yet",
                "A dataset is the questions that you test with, and the answers you expect. "
                "Upload a spreadsheet of them. If it also holds what your application answered, "
                "make an experiment from it and it is scored at once.",
            ),
        ),
    )


@page(
    "/projects/[slug]/datasets/[dataset_id]",
    title="Dataset",
    section="Experiments",
    state=DatasetState,
)
def dataset() -> rx.Component:
    delete = confirm_dialog(
        trigger=button(icon("trash-2"), aria_label="Delete version", title="Delete version"),
        title=f"Delete this version of {DatasetState.name}?",
        consequence="Its items go with it, for good. Other versions stay.",
        action="Delete version",
        on_confirm=DatasetState.delete,
    )
    return rx.fragment(
        page_header(
            DatasetState.name,
            lead=DatasetState.lead,
            parent=("Datasets", "/datasets"),
            actions=[
                version_picker("/datasets", DatasetState.versions, DatasetState.shown_id),
                for_writers(delete, more_items_dialog(DatasetState.shown_id), _new_item()),
            ],
        ),
        rx.cond(
            DatasetState.is_empty,
            empty_state("table-2", "No items yet", "Upload a file of them, or add one at a time."),
            _items(),
        ),
        _open_item(),
    )


def _empty_dataset() -> rx.Component:
    return form_dialog(
        EMPTY_DATASET,
        name_field(),
        text_field("Description", "description", max_length=limits.NOTE_CHARACTERS),
        trigger=button(icon("plus"), "Empty dataset"),
        title="New dataset",
        description="It starts with no items.",
        action="Create dataset",
        on_submit=DatasetsState.create,
    )


def _items() -> rx.Component:
    columns = [
        Column("Item", _open_link, width="100px"),
        Column("Input", lambda row: row.input),
        Column("Expected output", lambda row: row.expected, width="22%"),
        Column("Metadata", lambda row: rx.el.span(row.metadata, class_name="soft"), width="28%"),
        Column("Remove", _remove, width="56px", is_numeric=True, is_title_hidden=True),
    ]
    exports = export_links(f"/api/v1/datasets/{DatasetState.shown_id}/export?format=")
    return section(
        "Items",
        rx.cond(
            DatasetState.rows,
            table(DatasetState.rows, columns, label="Items"),
            notice("No item matches."),
        ),
        pager(DatasetState.paging),
        actions=[*exports, search_filter("Search items", "search", DatasetState.search)],
    )


def _open_link(row: ItemRow) -> rx.Component:
    return rx.el.a(row.label, href=row.href, prevent_scroll_reset=True, class_name="row-link")


def _remove(row: ItemRow) -> rx.Component:
    dialog = confirm_dialog(
        trigger=button(icon("trash-2"), look="quiet", aria_label=f"Remove item {row.label}"),
        title=f"Remove item {row.label}?",
        consequence="If an experiment uses this version, it stays as it is and a new one is made.",
        action="Remove item",
        on_confirm=DatasetState.remove(row.id),
    )
    return for_writers(dialog)


def _new_item() -> rx.Component:
    return form_dialog(
        NEW_ITEM,
        area_field("Input", "input", required=True),
        area_field("Expected output", "expected_output"),
        area_field("Metadata", "metadata", is_code=True, placeholder='{"topic": "billing"}'),
        text_field("Key", "key", hint="Your own id for it, if you have one."),
        trigger=button(icon("plus"), "Add item", look="primary"),
        title="Add an item",
        description="The input and expected output can each be text or a JSON object.",
        action="Save item",
        on_submit=DatasetState.add,
    )


def _open_item() -> rx.Component:
    return rx.dialog.root(
        rx.dialog.content(
            rx.dialog.title(DatasetState.item_title),
            rx.dialog.description(DatasetState.name),
            parts(DatasetState.item_parts),
            rx.el.div(rx.dialog.close(button("Close")), class_name="actions"),
            class_name="dialog wide",
        ),
        open=DatasetState.item_title != "",
        on_open_change=lambda _is_open: DatasetState.close_item(),
    )
