"""The list of datasets, and one version with its items."""

import uuid
from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from opengrade_app import jsontext
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.datasets.editing import add_items, remove_item
from opengrade_app.datasets.items import get_item, list_items
from opengrade_app.datasets.schemas import (
    DatasetCreate,
    DatasetListing,
    DatasetView,
    ItemCreate,
    ItemListing,
    ItemView,
)
from opengrade_app.datasets.service import (
    create_dataset,
    delete_dataset,
    get_dataset,
    list_datasets,
)
from opengrade_app.db.engine import call
from state import figures, links
from state.address import Address, with_query
from state.content import Reader, brief, parsed
from state.frame import FrameState, PageState, read_form
from state.library import Part, known_parts, typed_json, version_options
from state.parts import Option, Paging, numbered_paging

EMPTY_DATASET, NEW_ITEM = "empty-dataset", "new-item"
_PAGE_SIZE = 50


@dataclass(frozen=True, kw_only=True)
class DatasetRow:
    name: str
    description: str
    href: str
    n_items: str
    version: str
    created_at: str


@dataclass(frozen=True, kw_only=True)
class ItemRow:
    id: str
    label: str
    href: str
    input: str
    expected: str
    metadata: str


class DatasetsState(PageState, FrameState):
    rows: rx.Field[list[DatasetRow]] = rx.field(default_factory=list)

    @rx.event
    @requires(Scope.WRITE)
    async def create(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(EMPTY_DATASET):
            made = await call(create_dataset, self._project_id, read_form(DatasetCreate, form))
            return rx.redirect(links.dataset(self.project.href, made.id))

    async def _show(self, address: Address) -> None:
        self.rows = [
            DatasetRow(
                name=dataset.name,
                description=dataset.description or "",
                href=links.dataset(self.project.href, dataset.id),
                n_items=figures.count(dataset.n_items),
                version=f"v{dataset.version}",
                created_at=dataset.created_at.isoformat(),
            )
            for dataset in await call(list_datasets, self._project_id, DatasetListing(latest=True))
        ]


class DatasetState(PageState, FrameState):
    shown_id: rx.Field[str] = rx.field("")
    name: rx.Field[str] = rx.field("")
    lead: rx.Field[str] = rx.field("")
    versions: rx.Field[list[Option]] = rx.field(default_factory=list)
    search: rx.Field[str] = rx.field("")
    rows: rx.Field[list[ItemRow]] = rx.field(default_factory=list)
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)
    is_empty: rx.Field[bool] = rx.field(False)
    item_title: rx.Field[str] = rx.field("")
    item_parts: rx.Field[list[Part]] = rx.field(default_factory=list)

    @rx.event
    @requires(Scope.READ)
    def close_item(self) -> EventSpec:
        return rx.redirect(Address.of(self.router).changed({"item": None, "whole": None}))

    @rx.event
    @requires(Scope.WRITE)
    async def add(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(NEW_ITEM):
            values = {name: parsed(form.get(name, "")) for name in ("input", "expected_output")}
            values["metadata"] = typed_json("Metadata", form.get("metadata", ""))
            item = read_form(ItemCreate, values | {"key": form.get("key", "")})
            added = await call(add_items, self.shown_id, [item], project_id=self._project_id)
            n_items = (await call(get_dataset, added.dataset_id)).n_items
            last = (n_items - 1) // _PAGE_SIZE + 1
            href = links.dataset(self.project.href, added.dataset_id)
            return rx.redirect(with_query(href, {"page": last if last > 1 else None}))

    @rx.event
    @requires(Scope.WRITE)
    async def remove(self, item_id: str) -> EventSpec | None:
        with self._attempt():
            write = await call(remove_item, self.shown_id, item_id, project_id=self._project_id)
            href = links.dataset(self.project.href, write.dataset_id)
            return rx.redirect(with_query(href, Address.of(self.router).query))

    @rx.event
    @requires(Scope.WRITE)
    async def delete(self) -> EventSpec | None:
        with self._attempt():
            await call(delete_dataset, self.shown_id, project_id=self._project_id)
            return rx.redirect(f"{self.project.href}/datasets")

    async def _show(self, address: Address) -> None:
        wanted = address.segments["dataset_id"]
        dataset = await call(get_dataset, wanted, project_id=self._project_id)
        versions = await call(list_datasets, self._project_id, DatasetListing(name=dataset.name))
        self.shown_id, self.name, self.lead = str(dataset.id), dataset.name, _lead(dataset)
        self.versions, self.is_empty = version_options(versions), not dataset.n_items
        self.search = address.get("search")
        listing = ItemListing(
            limit=_PAGE_SIZE, offset=(address.page_number - 1) * _PAGE_SIZE, search=self.search
        )
        page = await call(list_items, dataset.id, listing)
        self.rows = [_row(address, item) for item in page.items]
        self.paging = numbered_paging(address, page_size=_PAGE_SIZE, total=page.total)
        await self._show_item(address, dataset.id)

    async def _show_item(self, address: Address, dataset_id: uuid.UUID) -> None:
        self.item_title, self.item_parts = "", []
        if not address.get("item"):
            return
        item = await call(get_item, dataset_id, address.get("item"))
        self.item_title = f"Item {_label(item)}"
        parts = {
            "Input": item.input,
            "Expected output": item.expected_output,
            "Output": item.actual_output,
            "Context": item.context,
            "Metadata": item.metadata,
            "Source trace": item.source_trace_id,
        }
        self.item_parts = known_parts(Reader(address), parts)


def _lead(dataset: DatasetView) -> str:
    frozen = "This version is frozen, so a change makes a new one." if dataset.immutable else None
    count = f"{figures.counted(dataset.n_items, 'item')}."
    return " ".join(filter(None, [count, frozen, dataset.description]))


def _label(item: ItemView) -> str:
    return item.key or f"#{item.position}"


def _row(address: Address, item: ItemView) -> ItemRow:
    pairs = (f"{key}: {jsontext.as_text(value)}" for key, value in item.metadata.items())
    return ItemRow(
        id=str(item.id),
        label=_label(item),
        href=address.changed({"item": item.id}),
        input=brief(item.input),
        expected=brief(item.expected_output),
        metadata=brief(" · ".join(pairs)),
    )
