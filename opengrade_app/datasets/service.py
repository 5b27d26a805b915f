"""Creating, finding and deleting datasets."""

import uuid

from sqlalchemy import delete
from sqlmodel import Session, col, select

from opengrade_app.datasets.items import read_items
from opengrade_app.datasets.models import Dataset
from opengrade_app.datasets.schemas import DatasetCreate, DatasetDetail, DatasetListing, DatasetView
from opengrade_app.datasets.versions import has_experiments, lock_tip
from opengrade_app.db.families import is_newest, lock_newest
from opengrade_app.db.tables import fetch
from opengrade_app.errors import Conflict
from opengrade_app.schemas import Window


def create_dataset(session: Session, project_id: uuid.UUID, new: DatasetCreate) -> DatasetView:
    if taken := lock_newest(session, Dataset, project_id, new.name):
        raise Conflict(
            f"A dataset named '{new.name}' exists, with the id {taken.id}. "
            "Add items to it, or choose another name."
        )
    dataset = Dataset(project_id=project_id, **new.model_dump())
    session.add(dataset)
    session.flush()
    return DatasetView.model_validate(dataset)


def get_dataset(
    session: Session, dataset_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> DatasetView:
    return DatasetView.model_validate(fetch(session, Dataset, dataset_id, project_id=project_id))


def get_dataset_detail(
    session: Session, dataset_id: uuid.UUID | str, window: Window
) -> DatasetDetail:
    dataset = get_dataset(session, dataset_id)
    return DatasetDetail(**dict(dataset), items=read_items(session, dataset.id, window))


def list_datasets(
    session: Session, project_id: uuid.UUID, listing: DatasetListing
) -> list[DatasetView]:
    """Newest first. Filtered by name, this is that dataset's versions."""
    query = select(Dataset).where(Dataset.project_id == project_id)
    if listing.name is not None:
        query = query.where(Dataset.name == listing.name)
    if listing.task_type is not None:
        query = query.where(Dataset.task_type == listing.task_type)
    if listing.latest:
        query = query.where(is_newest(Dataset))
    query = query.order_by(col(Dataset.created_at).desc(), col(Dataset.id))
    rows = session.exec(query.offset(listing.offset).limit(listing.limit))
    return [DatasetView.model_validate(row) for row in rows]


def delete_dataset(
    session: Session, dataset_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> None:
    """Delete one version and its items."""
    dataset = fetch(session, Dataset, dataset_id, project_id=project_id)
    lock_tip(session, dataset)
    if has_experiments(session, fetch(session, Dataset, dataset.id, lock=True)):
        raise Conflict(f"Experiments use this version of '{dataset.name}'. Delete them first.")
    session.exec(delete(Dataset).where(col(Dataset.id) == dataset.id))
