"""Which version a write goes to. A version that has been evaluated never changes again.

Writers take the name's lock and then the version's row; `freeze` takes the row alone. So a write
either lands before the first run counts the items, or sees the version frozen and forks.
"""

import uuid

from sqlalchemy import func, insert, literal
from sqlmodel import Session, select

from opengrade_app.datasets.models import Dataset, DatasetItem
from opengrade_app.datasets.schemas import DatasetWrite
from opengrade_app.db.families import lock_newest
from opengrade_app.db.references import is_referenced
from opengrade_app.db.tables import fetch


def freeze(session: Session, dataset_id: uuid.UUID) -> Dataset:
    dataset = fetch(session, Dataset, dataset_id)
    if not dataset.immutable:
        dataset = fetch(session, Dataset, dataset_id, lock=True)
        dataset.immutable = True
    return dataset


def lock_tip(session: Session, asked: Dataset) -> Dataset:
    """The newest version of this dataset, which nobody else can change until the commit."""
    newest = lock_newest(session, Dataset, asked.project_id, asked.name) or asked
    return fetch(session, Dataset, newest.id, lock=True)


def has_experiments(session: Session, dataset: Dataset) -> bool:
    return is_referenced(session, "experiments", "dataset_id", dataset.id)


def can_lose_items(session: Session, tip: Dataset) -> bool:
    """Outputs hang on items, so even an experiment that is not yet scored keeps them in place."""
    return not tip.immutable and not has_experiments(session, tip)


def fork(session: Session, tip: Dataset, *, with_items: bool = True) -> Dataset:
    tip.immutable = True
    successor = Dataset(
        project_id=tip.project_id,
        name=tip.name,
        version=tip.version + 1,
        description=tip.description,
        task_type=tip.task_type,
        forked_from_dataset_id=tip.id,
        n_items=tip.n_items if with_items else 0,
    )
    session.add(successor)
    session.flush()
    if with_items:
        kept = [name for name in DatasetItem.model_fields if name not in ("id", "dataset_id")]
        columns = [func.gen_random_uuid(), literal(successor.id)]
        columns += [getattr(DatasetItem, name) for name in kept]
        copies = select(*columns).where(DatasetItem.dataset_id == tip.id)
        session.exec(insert(DatasetItem).from_select(["id", "dataset_id", *kept], copies))
    return successor


def describe_write(asked: Dataset, written: Dataset) -> DatasetWrite:
    return DatasetWrite(
        dataset_id=written.id,
        version=written.version,
        forked_from_dataset_id=None if written.id == asked.id else asked.id,
    )
