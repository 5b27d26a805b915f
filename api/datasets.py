from typing import Annotated, Any

from fastapi import Query
from pydantic import Discriminator, Field, Tag

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.datasets import editing, items, service
from opengrade_app.datasets.schemas import (
    DatasetCreate,
    DatasetDetail,
    DatasetListing,
    DatasetView,
    DatasetWrite,
    ItemBatch,
    ItemCreate,
    ItemListing,
    ItemPage,
    ItemsAdded,
    ItemView,
)
from opengrade_app.schemas import Window

router = make_router("Datasets")


def _one_or_many(body: Any) -> str:
    if isinstance(body, list):
        return "list"
    return "batch" if isinstance(body, dict) and "items" in body else "item"


NewItems = Annotated[
    Annotated[ItemCreate, Tag("item")]
    | Annotated[ItemBatch, Tag("batch")]
    | Annotated[list[ItemCreate], Field(min_length=1), Tag("list")],
    Discriminator(_one_or_many),
]


@router.get("/projects/{project_id}/datasets")
@requires(Scope.READ)
def list_datasets(
    db: Db, project: CurrentProject, listing: Annotated[DatasetListing, Query()]
) -> list[DatasetView]:
    """Every version of every dataset, newest first."""
    return service.list_datasets(db, project.id, listing)


@router.post("/projects/{project_id}/datasets", status_code=201)
@requires(Scope.WRITE)
def create_dataset(db: Db, project: CurrentProject, new: DatasetCreate) -> DatasetView:
    """Create an empty dataset, as version 1 of its name."""
    return service.create_dataset(db, project.id, new)


@router.get("/datasets/{dataset_id}")
@requires(Scope.READ)
def get_dataset(db: Db, dataset_id: str, window: Annotated[Window, Query()]) -> DatasetDetail:
    """One version, with its items."""
    return service.get_dataset_detail(db, dataset_id, window)


@router.delete("/datasets/{dataset_id}", status_code=204)
@requires(Scope.WRITE)
def delete_dataset(db: Db, dataset_id: str) -> None:
    """Delete a version that no experiment uses."""
    service.delete_dataset(db, dataset_id)


@router.get("/datasets/{dataset_id}/items")
@requires(Scope.READ)
def list_items(db: Db, dataset_id: str, listing: Annotated[ItemListing, Query()]) -> ItemPage:
    """A page of a version's items, in order."""
    return items.list_items(db, dataset_id, listing)


@router.post("/datasets/{dataset_id}/items", status_code=201)
@requires(Scope.WRITE)
def add_items(db: Db, dataset_id: str, new: NewItems) -> ItemView | list[ItemView] | ItemsAdded:
    """Add an item, a list or `{"items": [...]}`, to the next version if this one is evaluated."""
    if isinstance(new, list):
        return editing.add_items(db, dataset_id, new).items
    if isinstance(new, ItemBatch):
        return editing.add_items(db, dataset_id, new.items)
    return editing.add_items(db, dataset_id, [new]).items[0]


@router.delete("/datasets/{dataset_id}/items/{item_id}")
@requires(Scope.WRITE)
def remove_item(db: Db, dataset_id: str, item_id: str) -> DatasetWrite:
    """Remove an item. If an experiment uses the version, it is the next that lacks the item."""
    return editing.remove_item(db, dataset_id, item_id)
