"""Deletes traces with their spans, a batch to a transaction so that ingest never waits long."""

import uuid
from collections.abc import Iterable

from sqlalchemy import select, text
from sqlmodel import Session

from opengrade_app.traces.conditions import through_indexes
from opengrade_app.traces.models import TRACES

# One index look-up for each id, in their order. With `= ANY` the planner can read the project.
_EACH_TRACE = """
    FROM unnest(CAST(:trace_ids AS text[])) AS wanted (id), LATERAL (
        SELECT ctid, trace_id FROM {table}
        WHERE project_id = :project_id AND trace_id = wanted.id OFFSET 0 {lock}
    ) AS found
"""


def delete_traces(session: Session, project_id: uuid.UUID, trace_ids: Iterable[str]) -> int:
    """Return how many of these traces there were."""
    # Locked in the order that ingest locks them, so neither can wait for the other in a circle.
    lock = text("SELECT trace_id" + _EACH_TRACE.format(table="traces", lock="FOR UPDATE"))
    wanted = {"project_id": project_id, "trace_ids": sorted(set(trace_ids))}
    locked = session.scalars(lock, wanted).all()
    for table in ("spans", "trace_texts", "traces"):
        rows = "SELECT found.ctid" + _EACH_TRACE.format(table=table, lock="")
        delete = text(f"DELETE FROM {table} WHERE ctid = ANY(ARRAY({rows}))")
        session.execute(delete, {"project_id": project_id, "trace_ids": locked})
    return len(locked)


def delete_project_traces(session: Session, project_id: uuid.UUID, *, batch: int = 1000) -> int:
    """Delete one batch and return its size. Call it, committing each time, until it returns 0.

    Delete the project's own row first: from that commit on, ingest adds nothing to it.
    """
    oldest = select(TRACES.c.trace_id).filter_by(project_id=project_id)
    with through_indexes(session):
        trace_ids = session.scalars(oldest.order_by(TRACES.c.start_time).limit(batch)).all()
        return delete_traces(session, project_id, trace_ids)
