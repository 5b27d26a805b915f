"""Makes outputs of traces whose spans name an experiment and an item, and keeps them current."""

import uuid
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlmodel import Session, col, select

from opengrade_app import limits
from opengrade_app.db.bulk import among
from opengrade_app.db.tables import fetch
from opengrade_app.errors import NotFound
from opengrade_app.experiments.models import Experiment, ExperimentOutput
from opengrade_app.experiments.outputs import (
    Row,
    Slot,
    foreign_items,
    stored_outputs,
    write_outputs,
)
from opengrade_app.experiments.trace_answers import read_traces
from opengrade_app.traces.models import Trace


def bind_traces(
    session: Session, project_id: uuid.UUID, experiment_id: uuid.UUID, trace_ids: Collection[str]
) -> list[str]:
    """Bring an experiment's outputs up to date with these traces. Gives why any did not bind.

    Twice equals once, and the order in which spans, traces and outputs arrive plays no part.
    """
    try:
        experiment = fetch(session, Experiment, experiment_id, project_id=project_id, lock=True)
    except NotFound as error:
        return [f"The trace {min(trace_ids)} is stored, but is no output. {error}"]
    return _bind(session, experiment, trace_ids)


def catch_up(session: Session, experiment: Experiment) -> None:
    """Read whatever has changed in a locked experiment's traces since its outputs last did."""
    output, ours = ExperimentOutput, Trace.project_id == experiment.project_id
    marked = select(Trace.trace_id).where(ours, Trace.experiment_id == experiment.id)
    changed_at = select(Trace.updated_at).where(ours, Trace.trace_id == output.trace_id)
    named = select(output.trace_id, output.trace_seen_at, changed_at.scalar_subquery()).where(
        output.experiment_id == experiment.id, col(output.trace_id).is_not(None)
    )
    rows = session.exec(named).all()
    behind = {trace_id for trace_id, seen, changed in rows if changed not in (None, seen)}
    unbound = set(session.exec(marked)) - {row[0] for row in rows}
    if pending := behind | unbound:
        _bind(session, experiment, [trace_id for trace_id in pending if trace_id])


def _bind(session: Session, experiment: Experiment, trace_ids: Collection[str]) -> list[str]:
    naming = _slots_naming(session, experiment, trace_ids)
    changes: dict[Slot, Row] = {}
    claims: list[tuple[Slot, Row]] = []
    for trace in read_traces(session, experiment.project_id, trace_ids):
        for slot in naming[trace.trace_id]:
            changes[slot] = trace.columns((experiment.id, *slot))
        claims += (
            (claim[1:], trace.columns(claim) | {"trace_id": trace.trace_id, "bound": True})
            for claim in trace.claims
            if claim[0] == experiment.id
        )
    item_ids = {item_id for (item_id, _repeat), _change in claims}
    strangers = foreign_items(session, experiment, item_ids)
    stored = stored_outputs(session, experiment, item_ids)
    problems = []
    for slot, change in claims:
        refusal = f"The trace {change['trace_id']} is stored, but is no output."
        if slot[0] in strangers:
            problems.append(f"{refusal} The item {slot[0]} is not in the experiment's dataset.")
        elif slot[1] >= limits.REPEATS:
            problems.append(f"{refusal} A repeat is from 0 to {limits.REPEATS - 1}.")
        elif _takes_over(change, stored.get(slot, {}) | changes.get(slot, {})):
            changes[slot] = change
    write_outputs(session, experiment, changes)
    return problems


def _slots_naming(
    session: Session, experiment: Experiment, trace_ids: Collection[str]
) -> dict[str | None, list[Slot]]:
    output = ExperimentOutput
    query = select(output.trace_id, output.dataset_item_id, output.repeat).where(
        output.experiment_id == experiment.id, among(output.trace_id, trace_ids)
    )
    slots = defaultdict(list)
    for trace_id, item_id, repeat in session.exec(query):
        slots[trace_id].append((item_id, repeat))
    return slots


def _takes_over(claim: Row, current: Row) -> bool:
    """A trace that the caller named stays. Of those that claim one output, the last to start."""
    if current.get("trace_id") is None:
        return True
    return bool(current["bound"]) and _recency(claim) > _recency(current)


def _recency(row: Row) -> tuple[Any, str]:
    return row["from_trace"]["started"], row["trace_id"]
