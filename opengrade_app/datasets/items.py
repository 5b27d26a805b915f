"""Reading a dataset's items."""

import uuid
from typing import Any

from sqlalchemy import ColumnElement, Text, func, literal_column, or_
from sqlmodel import Session, col, select

from opengrade_app.datasets.models import Dataset, DatasetItem
from opengrade_app.datasets.schemas import ItemListing, ItemPage, ItemView
from opengrade_app.db.bulk import columns_of
from opengrade_app.db.tables import fetch
from opengrade_app.errors import NotFound
from opengrade_app.schemas import Window


def read_items(
    session: Session, dataset_id: uuid.UUID, window: Window, *conditions: ColumnElement[bool]
) -> list[ItemView]:
    query = (
        select(*columns_of(DatasetItem))
        .where(DatasetItem.dataset_id == dataset_id, *conditions)
        .order_by(col(DatasetItem.position))
    )
    rows = session.exec(query.offset(window.offset).limit(window.limit))
    return [ItemView.model_validate(row) for row in rows]


def list_items(
    session: Session,
    dataset_id: uuid.UUID | str,
    listing: ItemListing,
    *,
    project_id: uuid.UUID | None = None,
) -> ItemPage:
    dataset = fetch(session, Dataset, dataset_id, project_id=project_id)
    if not listing.search:
        return ItemPage(items=read_items(session, dataset.id, listing), total=dataset.n_items)
    found = holds_text(listing.search)
    total = session.exec(select(func.count()).where(DatasetItem.dataset_id == dataset.id, found))
    return ItemPage(items=read_items(session, dataset.id, listing, found), total=total.one())


def get_item(session: Session, dataset_id: uuid.UUID, item_id: uuid.UUID | str) -> ItemView:
    return ItemView.model_validate(fetch_item(session, dataset_id, item_id))


def fetch_item(session: Session, dataset_id: uuid.UUID, item_id: uuid.UUID | str) -> DatasetItem:
    item = fetch(session, DatasetItem, item_id)
    if item.dataset_id != dataset_id:
        raise NotFound(f"There is no item with the id {item_id} in this dataset.")
    return item


def item_ids_in_order(session: Session, dataset_id: uuid.UUID) -> list[uuid.UUID]:
    query = select(DatasetItem.id).where(DatasetItem.dataset_id == dataset_id)
    return list(session.exec(query.order_by(col(DatasetItem.position))))


def metadata_keys(session: Session, dataset_id: uuid.UUID) -> list[str]:
    """The keys that this version's items can be grouped by: those with the fewest groups first."""
    entry = func.json_each_text(DatasetItem.meta).table_valued(
        "key", "value", joins_implicitly=True
    )
    n_values = func.count(entry.c.value.distinct())
    query = select(entry.c.key).select_from(DatasetItem).where(DatasetItem.dataset_id == dataset_id)
    return list(session.exec(query.group_by(entry.c.key).order_by(n_values < 2, n_values, "key")))


def metadata_text(key: str) -> ColumnElement[Any]:
    """An item's metadata value as text: `true`, `3`, `billing`. NULL where it has none."""
    return col(DatasetItem.meta).op("->>", return_type=Text)(func.text(key))


def holds_text(text: str) -> ColumnElement[bool]:
    fields = [col(DatasetItem.key), _plain(DatasetItem.input), _plain(DatasetItem.expected_output)]
    return or_(*(field.icontains(text, autoescape=True) for field in fields))


def _plain(column: Any) -> ColumnElement[str]:
    """A JSON string without its quotes and escapes; any other value as JSON."""
    return column.op("#>>", return_type=Text)(literal_column("'{}'"))
