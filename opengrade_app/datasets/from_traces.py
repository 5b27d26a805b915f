"""Traces as test cases. What production answered is never taken to be the right answer."""

import uuid
from collections.abc import Sequence
from typing import Any

from sqlmodel import Session, col, select

from opengrade_app.datasets.editing import add_items
from opengrade_app.datasets.models import Dataset, DatasetItem
from opengrade_app.datasets.schemas import DatasetCreate, ItemCreate
from opengrade_app.datasets.service import create_dataset
from opengrade_app.db.bulk import among
from opengrade_app.db.families import is_newest, lock_newest
from opengrade_app.errors import Conflict, Invalid
from opengrade_app.schemas import Input, Name, View
from opengrade_app.traces.conventions.values import decoded
from opengrade_app.traces.detail import get_trace

_FIRST_DATASET = "From production"


class TraceItemCreate(Input):
    dataset: Name
    """Made if there is none of this name."""
    expected_output: Any = None


class Placement(View):
    dataset_name: str
    dataset_id: uuid.UUID
    item_id: uuid.UUID


class Collected(View):
    datasets: list[str]
    """Those that can take a trace. The first is where the last one went."""
    placements: dict[str, Placement]
    """By trace id."""


def add_trace(
    session: Session, project_id: uuid.UUID, trace_id: str, new: TraceItemCreate
) -> Placement:
    """Adding a trace to the same dataset again changes nothing."""
    trace = get_trace(session, project_id, trace_id)
    if trace.input in (None, ""):
        raise Invalid("This trace has no input to make an item of. Record its input when tracing.")
    dataset = lock_newest(session, Dataset, project_id, new.dataset) or create_dataset(
        session, project_id, DatasetCreate(name=new.dataset)
    )
    there = _placements(session, [trace.trace_id], col(Dataset.id) == dataset.id)
    if there and new.expected_output is not None:
        raise Conflict(f"'{new.dataset}' has this trace. Remove its item there to add it anew.")
    if there:
        return there[trace.trace_id]
    is_json = isinstance(trace.input, str) and trace.input.startswith(("{", "["))
    item = ItemCreate(
        input=decoded(trace.input) if is_json else trace.input,
        expected_output=new.expected_output,
        source_trace_id=trace.trace_id,
    )
    added = add_items(session, dataset.id, [item])
    return Placement(
        dataset_name=new.dataset, dataset_id=added.dataset_id, item_id=added.items[0].id
    )


def find_collected(session: Session, project_id: uuid.UUID, trace_ids: Sequence[str]) -> Collected:
    current = (col(Dataset.project_id) == project_id, is_newest(Dataset))
    # An item of a rag_qa dataset needs the ids of the right documents, which no trace knows.
    names = select(Dataset.name).where(*current, Dataset.task_type != "rag_qa")
    last = session.exec(
        names.join(DatasetItem)
        .where(col(DatasetItem.source_trace_id).is_not(None))
        .order_by(col(DatasetItem.created_at).desc())
        .limit(1)
    ).first()
    every = session.exec(names.order_by(Dataset.name)).all()
    return Collected(
        datasets=list(dict.fromkeys([last or _FIRST_DATASET, *every])),
        placements=_placements(session, trace_ids, *current),
    )


def _placements(
    session: Session, trace_ids: Sequence[str], *among_datasets: Any
) -> dict[str, Placement]:
    """Of several items from one trace, the latest."""
    rows = session.exec(
        select(DatasetItem.source_trace_id, Dataset.name, Dataset.id, DatasetItem.id)
        .select_from(DatasetItem)
        .join(Dataset)
        .where(among(DatasetItem.source_trace_id, list(trace_ids)), *among_datasets)
        .order_by(col(DatasetItem.created_at))
    )
    return {
        str(trace_id): Placement(dataset_name=name, dataset_id=dataset_id, item_id=item_id)
        for trace_id, name, dataset_id, item_id in rows
    }
