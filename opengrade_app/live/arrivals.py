"""The traces that wait to be graded: which have settled, and when grading gives way to ingest."""

import uuid
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ARRAY, String, any_, delete, exists, func, literal, true
from sqlalchemy import select as select_rows
from sqlmodel import Session, col, select

from opengrade_app import limits
from opengrade_app.live import claims
from opengrade_app.live.models import TraceArrival
from opengrade_app.settings import settings
from opengrade_app.traces.models import TRACES

_BURST_WINDOW = timedelta(seconds=2)
_BURST_TRACES_A_SECOND = 100
# Traffic that stays high for this long is no burst, and has to be graded beside ingest.
_LONGEST_YIELD = timedelta(minutes=5)
_STEP_TRACES, _STEP_SPANS = 200, 2000


class Standing(NamedTuple):
    trace_id: str
    updated_at: datetime
    root_ended: bool
    n_spans: int
    experiment_id: uuid.UUID | None


def take(session: Session, room: int, *, for_judges: bool) -> list[list[TraceArrival]]:
    """Grouped by project."""
    groups: dict[uuid.UUID, list[TraceArrival]] = {}
    for row in claims.claim(session, TraceArrival, room, TraceArrival.for_judges == for_judges):
        groups.setdefault(row.project_id, []).append(row)
    return list(groups.values())


def in_burst(session: Session) -> bool:
    """Whether ingest, on any server, needs the machine more than grading does."""
    is_new = ~col(TraceArrival.for_judges)
    due = col(TraceArrival.due_at)
    latest = func.now() + timedelta(seconds=settings().settle_seconds)
    recent = select(func.sum(func.cardinality(TraceArrival.trace_ids))).where(
        is_new,
        due.between(latest - _BURST_WINDOW, latest),
        col(TraceArrival.created_at) > func.now() - _BURST_WINDOW,
    )
    overdue = exists().where(is_new, due < func.now() - _LONGEST_YIELD)
    n_traces, is_behind = session.exec(select(recent.scalar_subquery(), overdue)).one()
    return not is_behind and (n_traces or 0) > _BURST_TRACES_A_SECOND * _BURST_WINDOW.seconds


def standings(session: Session, project_id: uuid.UUID, trace_ids: Sequence[str]) -> list[Standing]:
    wanted = func.unnest(literal(trace_ids, ARRAY(String))).table_valued("id").render_derived()
    # OFFSET 0 keeps these index probes, whatever the statistics say after a burst of spans.
    trace = (
        select_rows(*TRACES.c[Standing._fields])
        .where(TRACES.c.project_id == project_id, TRACES.c.trace_id == wanted.c.id)
        .offset(0)
        .lateral()
    )
    rows = session.execute(select_rows(trace).select_from(wanted.join(trace, true())))
    return [Standing(*row) for row in rows]


def sort_out(
    session: Session, arrivals: Sequence[TraceArrival]
) -> tuple[list[Standing], list[Standing]]:
    """The production traces that have settled, and those whose root is still open.

    A trace that has changed since is in neither: a later arrival stands for it.
    """
    seen: dict[str, datetime] = {}
    for arrival in sorted(arrivals, key=lambda row: row.created_at):
        seen |= dict.fromkeys(arrival.trace_ids, arrival.created_at)
    given_up = session.exec(select(func.now())).one() - _timeout()
    settled, open_ended = [], []
    for trace in standings(session, arrivals[0].project_id, sorted(seen)):
        if trace.experiment_id is None and trace.updated_at <= seen[trace.trace_id]:
            is_settled = trace.root_ended or trace.updated_at <= given_up
            (settled if is_settled else open_ended).append(trace)
    return settled, open_ended


def in_steps(traces: Sequence[Standing]) -> Iterator[list[Standing]]:
    """Small enough to hold in memory, and to stop soon when a burst begins."""
    step, n_spans = [], 0
    for trace in traces:
        if step and (len(step) == _STEP_TRACES or n_spans + trace.n_spans > _STEP_SPANS):
            yield step
            step, n_spans = [], 0
        step.append(trace)
        n_spans += trace.n_spans
    if step:
        yield step


def queue_again(
    session: Session, project_id: uuid.UUID, traces: Sequence[Standing], *, for_judges: bool
) -> None:
    """For the judges at once, or for the checks when waiting for the root has timed out."""
    if traces:
        seen = max(trace.updated_at for trace in traces)
        session.add(
            TraceArrival(
                project_id=project_id,
                trace_ids=[trace.trace_id for trace in traces],
                for_judges=for_judges,
                created_at=seen,
                due_at=seen if for_judges else seen + _timeout(),
            )
        )


def remove(session: Session, arrivals: Sequence[TraceArrival]) -> None:
    session.execute(delete(TraceArrival).where(claims.still_held(TraceArrival, arrivals)))


def awaited(session: Session, project_id: uuid.UUID, trace: Standing) -> set[bool]:
    """Holds False while the trace waits for the checks, and True while it does for the judges."""
    trace_ids: Any = TraceArrival.trace_ids
    query = select(TraceArrival.for_judges).where(
        TraceArrival.project_id == project_id,
        TraceArrival.created_at >= trace.updated_at,
        literal(trace.trace_id) == any_(trace_ids),
    )
    return set(session.exec(query))


def _timeout() -> timedelta:
    return timedelta(seconds=limits.OPEN_TRACE_SECONDS)
