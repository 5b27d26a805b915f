"""Storing and listing an experiment's outputs."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ARRAY, Uuid, delete, func, literal
from sqlmodel import Session, col, select

from opengrade_app import jsontext
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.db.bulk import among, ascending_ids, columns_of, copy_rows, json_cell
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Invalid
from opengrade_app.experiments.answers import with_trace
from opengrade_app.experiments.models import Experiment, ExperimentOutput
from opengrade_app.experiments.output_schemas import OutputsUpserted, OutputUpsert, OutputView
from opengrade_app.experiments.trace_answers import read_traces
from opengrade_app.schemas import Window

# An item's id and a repeat.
Slot = tuple[uuid.UUID, int]
Row = dict[str, Any]

_COLUMN_OF_FIELD = {
    "actual_output": "actual_output",
    "context": "context",
    "metadata": "meta",
    "error": "error",
    "trace_id": "trace_id",
}
_JSON_COLUMNS = ("actual_output", "context", "meta", "from_trace")
_PLAIN_COLUMNS = tuple(name for name in ExperimentOutput.model_fields if name not in _JSON_COLUMNS)
_BLANK = dict.fromkeys(ExperimentOutput.model_fields) | {"bound": False}


def upsert_outputs(
    session: Session,
    experiment_id: uuid.UUID | str,
    outputs: Sequence[OutputUpsert],
    *,
    project_id: uuid.UUID | None = None,
) -> OutputsUpserted:
    experiment = fetch(session, Experiment, experiment_id, project_id=project_id, lock=True)
    check_items(session, experiment, {output.dataset_item_id for output in outputs})
    changes: dict[Slot, Row] = {}
    for output in outputs:
        change = changes.setdefault((output.dataset_item_id, output.repeat), {})
        for field in output.model_fields_set & _COLUMN_OF_FIELD.keys():
            change[_COLUMN_OF_FIELD[field]] = getattr(output, field)
    _add_named_traces(session, experiment, changes)
    rows = write_outputs(session, experiment, changes)
    return OutputsUpserted(upserted=len(rows), items=[_view(row) for row in rows])


def list_outputs(
    session: Session, experiment_id: uuid.UUID | str, window: Window
) -> list[OutputView]:
    """In the dataset's order."""
    experiment = fetch(session, Experiment, experiment_id)
    query = (
        select(*columns_of(ExperimentOutput))
        .join(DatasetItem, col(DatasetItem.id) == ExperimentOutput.dataset_item_id)
        .where(ExperimentOutput.experiment_id == experiment.id)
        .order_by(col(DatasetItem.position), col(ExperimentOutput.repeat))
    )
    rows = session.execute(query.offset(window.offset).limit(window.limit))
    return [_view(row._asdict()) for row in rows]


def check_items(session: Session, experiment: Experiment, item_ids: Collection[uuid.UUID]) -> None:
    if strangers := foreign_items(session, experiment, item_ids):
        raise Invalid(
            f"The item {min(strangers)} is not in this experiment's dataset version, "
            f"{experiment.dataset_id}. Each version has item ids of its own."
        )


def foreign_items(
    session: Session, experiment: Experiment, item_ids: Collection[uuid.UUID]
) -> set[uuid.UUID]:
    given = func.unnest(literal(list(item_ids), ARRAY(Uuid))).column_valued("given_id")
    home = select(DatasetItem.dataset_id).where(DatasetItem.id == given).scalar_subquery()
    return set(session.exec(select(given).where(home.is_distinct_from(experiment.dataset_id))))


def write_outputs(
    session: Session, experiment: Experiment, changes: Mapping[Slot, Row]
) -> list[Row]:
    """Lay each change over the stored row of a locked experiment, and give the rows that result.

    Runs go stale only if something that evaluators read is now different.
    """
    stored = stored_outputs(session, experiment, {item_id for item_id, _repeat in changes})
    moment, ids = now(), ascending_ids()
    rows, written, replaced, regrade = [], [], [], False
    for (item_id, repeat), change in changes.items():
        old = stored.get((item_id, repeat))
        if old is None:
            identity = {"experiment_id": experiment.id, "dataset_item_id": item_id}
            row = _BLANK | identity | {"repeat": repeat, "id": next(ids), "created_at": moment}
            row |= change
            regrade = True
        else:
            if change.get("trace_id", old["trace_id"]) != old["trace_id"]:
                change = {"from_trace": None, "trace_seen_at": None} | change
            row = old | change
            if jsontext.digest(change) == jsontext.digest({name: old[name] for name in change}):
                rows.append(old)
                continue
            replaced.append(old["id"])
            regrade = regrade or _graded_content(row) != _graded_content(old)
        row["updated_at"] = moment
        rows.append(row)
        written.append(row)
    _replace(session, experiment, replaced, written)
    experiment.outputs_revision += regrade
    return rows


def stored_outputs(
    session: Session, experiment: Experiment, item_ids: Iterable[uuid.UUID]
) -> dict[Slot, Row]:
    query = select(*columns_of(ExperimentOutput)).where(
        ExperimentOutput.experiment_id == experiment.id,
        among(ExperimentOutput.dataset_item_id, item_ids),
    )
    return {(row.dataset_item_id, row.repeat): row._asdict() for row in session.execute(query)}


def _add_named_traces(
    session: Session, experiment: Experiment, changes: Mapping[Slot, Row]
) -> None:
    slots = defaultdict(list)
    for slot, change in changes.items():
        if change.get("trace_id"):
            change["bound"] = False
            slots[change["trace_id"]].append(slot)
    for trace in read_traces(session, experiment.project_id, slots):
        for slot in slots[trace.trace_id]:
            changes[slot].update(trace.columns((experiment.id, *slot)))


def _replace(
    session: Session, experiment: Experiment, old_ids: Sequence[uuid.UUID], rows: Sequence[Row]
) -> None:
    if old_ids:
        session.exec(
            delete(ExperimentOutput).where(
                col(ExperimentOutput.experiment_id) == experiment.id,
                among(ExperimentOutput.dataset_item_id, {row["dataset_item_id"] for row in rows}),
                among(ExperimentOutput.id, old_ids),
            )
        )
    cells = (
        [row[name] for name in _PLAIN_COLUMNS] + [json_cell(row[name]) for name in _JSON_COLUMNS]
        for row in rows
    )
    copy_rows(session, ExperimentOutput, _PLAIN_COLUMNS + _JSON_COLUMNS, cells)


def _effective(row: Row) -> tuple[Any, Any, str | None]:
    return with_trace(row["actual_output"], row["context"], row["error"], row["from_trace"])


def _graded_content(row: Row) -> str:
    output, context, error = _effective(row)
    # Without an answer of its own, naming a trace stops the item's answer from standing in.
    names_trace = output is None and row["trace_id"] is not None
    return jsontext.digest([output, context, error, row["meta"] or {}, names_trace])


def _view(row: Row) -> OutputView:
    output, context, error = _effective(row)
    return OutputView.model_validate(
        row | {"actual_output": output, "context": context, "error": error}
    )
