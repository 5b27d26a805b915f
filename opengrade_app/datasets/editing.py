"""Adding and removing items."""

import uuid
from collections.abc import Iterator, Sequence

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from opengrade_app import jsontext, limits
from opengrade_app.datasets.items import fetch_item, read_items
from opengrade_app.datasets.models import Dataset, DatasetItem
from opengrade_app.datasets.schemas import DatasetWrite, ItemCreate, ItemsAdded
from opengrade_app.datasets.versions import can_lose_items, describe_write, fork, lock_tip
from opengrade_app.db.bulk import among, ascending_ids, copy_rows, json_cell
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Conflict, Invalid, NotFound, TooLarge
from opengrade_app.schemas import Window

_COPIED = (
    *("id", "created_at", "dataset_id", "position", "key", "content_hash", "input"),
    *("expected_output", "actual_output", "context", "meta", "source_trace_id"),
)


def add_items(
    session: Session,
    dataset_id: uuid.UUID | str,
    items: Sequence[ItemCreate],
    *,
    project_id: uuid.UUID | None = None,
) -> ItemsAdded:
    """Add all of the items or none, to the next version if this one has been evaluated."""
    asked = fetch(session, Dataset, dataset_id, project_id=project_id)
    tip = lock_tip(session, asked)
    for number, item in enumerate(items, 1):
        if problem := task_problem(tip.task_type, item):
            raise Invalid(f"Item {number}: {problem}" if len(items) > 1 else problem)
    for index, problem in key_problems(items, taken_keys(session, tip, items)):
        raise Conflict(f"Item {index + 1}: {problem}" if len(items) > 1 else problem)
    target = fork(session, tip) if tip.immutable else tip
    first = append(session, target, items)
    added = read_items(session, target.id, Window(), col(DatasetItem.position) >= first)
    return ItemsAdded(**dict(describe_write(asked, target)), created=len(added), items=added)


def remove_item(
    session: Session,
    dataset_id: uuid.UUID | str,
    item_id: uuid.UUID | str,
    *,
    project_id: uuid.UUID | None = None,
) -> DatasetWrite:
    """Remove an item, from the next version if an experiment uses this one."""
    asked = fetch(session, Dataset, dataset_id, project_id=project_id)
    item = fetch_item(session, asked.id, item_id)
    tip = lock_tip(session, asked)
    target = tip if can_lose_items(session, tip) else fork(session, tip)
    # A fork gives its copies new ids, and keeps their positions.
    removed = session.exec(
        delete(DatasetItem).where(
            col(DatasetItem.dataset_id) == target.id,
            col(DatasetItem.position) == item.position,
            col(DatasetItem.content_hash) == item.content_hash,
        )
    )
    if not removed.rowcount:
        raise NotFound(f"The newest version of '{tip.name}' no longer has this item.")
    target.n_items -= 1
    return describe_write(asked, target)


def emptied(session: Session, tip: Dataset) -> Dataset:
    """A writable version with no items: this one if nothing depends on it, else the next."""
    if tip.n_items == 0 and not tip.immutable:
        return tip
    if not can_lose_items(session, tip):
        return fork(session, tip, with_items=False)
    session.exec(delete(DatasetItem).where(col(DatasetItem.dataset_id) == tip.id))
    tip.n_items = 0
    return tip


def append(session: Session, dataset: Dataset, items: Sequence[ItemCreate]) -> int:
    """Store checked items in a locked, writable version. Gives the first one's position."""
    if dataset.n_items + len(items) > limits.DATASET_ITEMS:
        raise TooLarge(f"A dataset holds at most {limits.DATASET_ITEMS:,} items.")
    last = select(func.max(DatasetItem.position)).where(DatasetItem.dataset_id == dataset.id)
    first = (session.exec(last).one() or 0) + 1
    created_at, dataset_id, ids = now().isoformat(), dataset.id.hex, ascending_ids()
    rows = (
        (
            *(next(ids), created_at, dataset_id, position, item.key, _content_hash(item)),
            *map(json_cell, (item.input, item.expected_output, item.actual_output, item.context)),
            *(json_cell(item.metadata or {}), item.source_trace_id),
        )
        for position, item in enumerate(items, first)
    )
    copy_rows(session, DatasetItem, _COPIED, rows)
    dataset.n_items += len(items)
    return first


def task_problem(task_type: str, item: ItemCreate) -> str | None:
    if task_type != "rag_qa":
        return None
    ids = (item.metadata or {}).get("expected_doc_ids")
    if isinstance(ids, list) and ids and all(jsontext.as_text(each).strip() for each in ids):
        return None
    return "An item of a rag_qa dataset needs metadata.expected_doc_ids: a list of document ids."


def taken_keys(session: Session, dataset: Dataset, items: Sequence[ItemCreate]) -> set[str | None]:
    keys = [item.key for item in items if item.key is not None]
    if not keys or not dataset.n_items:
        return set()
    query = select(DatasetItem.key).where(DatasetItem.dataset_id == dataset.id)
    return set(session.exec(query.where(among(DatasetItem.key, keys))))


def key_problems(items: Sequence[ItemCreate], taken: set[str | None]) -> Iterator[tuple[int, str]]:
    """The index of each item whose key is not its own, and why."""
    seen: set[str] = set()
    for index, item in enumerate(items):
        if item.key is None:
            continue
        if item.key in taken:
            yield index, f"The dataset already has an item with the key '{item.key}'."
        elif item.key in seen:
            yield index, f"The key '{item.key}' is used twice. Each item needs its own."
        seen.add(item.key)


def _content_hash(item: ItemCreate) -> str:
    """Covers the question and not an answer, so that two sheets of answers to it still pair."""
    given_context = item.context if item.actual_output is None else None
    return jsontext.digest([item.input, item.expected_output, given_context, item.metadata or {}])
