"""Deletes traces with their spans, a batch to a transaction so that ingest never waits long."""

import uuid
from collections.abc import Sequence

from sqlalchemy import any_, delete, literal, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.types import String
from sqlmodel import Session

from opengrade_app.traces.conditions import through_indexes
from opengrade_app.traces.models import SPANS, TRACE_TEXTS, TRACES


def delete_traces(session: Session, project_id: uuid.UUID, trace_ids: Sequence[str]) -> int:
    """Return how many of these traces there were."""
    named = select(TRACES.c.trace_id).where(
        TRACES.c.project_id == project_id,
        TRACES.c.trace_id == any_(literal(list(trace_ids), ARRAY(String))),
    )
    # Locked in the order that ingest locks them, so neither can wait for the other in a circle.
    locked = list(session.scalars(named.order_by(TRACES.c.trace_id).with_for_update()))
    for table in (SPANS, TRACE_TEXTS, TRACES):
        session.execute(
            delete(table).where(
                table.c.project_id == project_id,
                table.c.trace_id == any_(literal(locked, ARRAY(String))),
            )
        )
    return len(locked)


def delete_project_traces(session: Session, project_id: uuid.UUID, *, batch: int = 1000) -> int:
    """Delete one batch and return its size. Call it, committing each time, until it returns 0.

    Delete the project's own row first: from that commit on, ingest adds nothing to it.
    """
    oldest = select(TRACES.c.trace_id).filter_by(project_id=project_id)
    with through_indexes(session):
        trace_ids = session.scalars(oldest.order_by(TRACES.c.start_time).limit(batch)).all()
    return delete_traces(session, project_id, trace_ids)
