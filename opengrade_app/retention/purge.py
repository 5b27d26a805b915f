"""Counts what has expired, or deletes it a batch to a transaction so that ingest never waits."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from sqlalchemy import delete, func, select, text, tuple_
from sqlmodel import Session, col

from opengrade_app.alerts.models import AlertEvent
from opengrade_app.db.bulk import among
from opengrade_app.db.engine import transaction
from opengrade_app.live.models import LiveInteraction
from opengrade_app.retention.expiry import REMARKS, Expiry
from opengrade_app.retention.schemas import Counts
from opengrade_app.traces.conditions import Condition, through_indexes
from opengrade_app.traces.deletion import delete_traces
from opengrade_app.traces.models import TRACES

BATCH = 500
# Projects differ too much in size for one plan to suit them all.
_PLAN_FOR_THE_VALUES = text("SET LOCAL plan_cache_mode = force_custom_plan")


def count_expired(session: Session, expiry: Expiry) -> Counts:
    def count(table: Any, *conditions: Condition) -> int:
        return session.scalar(select(func.count()).select_from(table).where(*conditions)) or 0

    session.execute(_PLAN_FOR_THE_VALUES)
    sizes = select(func.count(), func.coalesce(func.sum(TRACES.c.n_spans), 0))
    n_traces, n_spans = session.execute(sizes.where(expiry.traces())).one()
    traces = select(TRACES.c.trace_id).where(expiry.traces())
    interactions = select(col(LiveInteraction.id)).where(expiry.interactions())
    return Counts(
        traces=n_traces,
        spans=n_spans,
        live_interactions=count(LiveInteraction, expiry.interactions()),
        alert_events=count(AlertEvent, expiry.alert_events()),
        **{
            name: count(table, expiry.of_traces(table), table.trace_id.in_(traces))
            + count(table, table.interaction_id.in_(interactions))
            + count(table, expiry.strays(table))
            for name, table in REMARKS.items()
        },
    )


def delete_expired(expiry: Expiry) -> Iterator[Counter[str]]:
    """What each batch deleted, once it has committed. Stopping between two loses nothing."""
    yield from _trace_batches(expiry)
    yield from _batches("live_interactions", LiveInteraction, expiry.interactions())
    for name, table in REMARKS.items():
        yield from _batches(name, table, expiry.strays(table))
    yield from _batches("alert_events", AlertEvent, expiry.alert_events())


def _trace_batches(expiry: Expiry) -> Iterator[Counter[str]]:
    order = (TRACES.c.start_time, TRACES.c.trace_id)
    oldest = select(*order, TRACES.c.n_spans).where(expiry.traces()).order_by(*order).limit(BATCH)
    # A trace that is taking in spans at this moment is left for the next purge.
    following = oldest = oldest.with_for_update(of=TRACES, skip_locked=True)
    while True:
        with transaction() as session, through_indexes(session):
            session.execute(_PLAN_FOR_THE_VALUES)
            if not (rows := session.execute(following).all()):
                return
            ids = [row.trace_id for row in rows]
            gone = Counter(spans=sum(row.n_spans for row in rows))
            for name, table in REMARKS.items():
                own = among(table.trace_id, ids)
                gone[name] = _delete(session, table, expiry.of_traces(table), own)
            gone["traces"] = delete_traces(session, expiry.project_id, ids)
        yield gone
        # Onwards from here, or each batch would step over every spared trace again.
        following = oldest.where(tuple_(*order) > tuple(rows[-1][:2]))


def _batches(name: str, table: Any, expired: Condition) -> Iterator[Counter[str]]:
    some = select(table.id).where(expired).limit(10 * BATCH).with_for_update(of=table)
    while True:
        with transaction() as session:
            session.execute(_PLAN_FOR_THE_VALUES)
            if not (ids := session.scalars(some).all()):
                return
            gone: Counter[str] = Counter()
            if table is LiveInteraction:
                for kind, remarks in REMARKS.items():
                    gone[kind] = _delete(session, remarks, among(remarks.interaction_id, ids))
            gone[name] = _delete(session, table, among(table.id, ids))
        yield gone


def _delete(session: Session, table: Any, *conditions: Condition) -> int:
    return session.connection().execute(delete(table).where(*conditions)).rowcount
