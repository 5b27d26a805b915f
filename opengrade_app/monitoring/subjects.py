"""Joins scores to the traces and interactions of a window."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import Select, and_, func, literal, select, text
from sqlmodel import Session, col

from opengrade_app.live.models import LiveInteraction
from opengrade_app.monitoring.selection import Selection
from opengrade_app.scores.models import Score
from opengrade_app.traces.conditions import through_indexes
from opengrade_app.traces.models import TRACES

# Looking up one trace's scores takes about as long as reading this many scores in a row.
_SCORES_PER_LOOK_UP = 40
_ALWAYS_FEW = 1000
_ALL_BUT_HASHING = ";".join(
    f"SET LOCAL enable_{step} = {{0}}" for step in ("nestloop", "mergejoin", "sort")
)
_STARTED, _WRITTEN = TRACES.c.start_time, col(Score.updated_at)


class Subjects(NamedTuple):
    # Selects no column yet.
    scores: Select[Any]
    at: Any
    id: Any


@contextmanager
def scored_subjects(
    session: Session, selection: Selection, *, strays: bool = True
) -> Iterator[list[Subjects]]:
    """Between them these hold each score of the window once. Query them inside the block.

    A stray is a score whose trace was sampled out or has not come yet. It counts at its own time.
    """
    scores = select().select_from(Score).where(col(Score.project_id) == selection.project_id)
    interactions = _of_interactions(scores, selection)
    scores = scores.where(col(Score.trace_id).is_not(None))
    own = and_(TRACES.c.project_id == selection.project_id, TRACES.c.trace_id == Score.trace_id)
    wanted = and_(*selection.matching, selection.covers(_STARTED))
    stray = and_(col(Score.run_id).is_(None), selection.covers(_WRITTEN))

    # The planner does not know a project's size, and would always look up trace by trace.
    in_one_pass = _is_much_of_the_table(session, wanted)
    strays = strays and not selection.narrowed
    if not (strays and in_one_pass):
        traces = [Subjects(scores.join(TRACES, own).where(wanted), _STARTED, TRACES.c.trace_id)]
        if strays:
            # OFFSET 0 keeps this a look-up for each score, and not a scan of every trace.
            stored = select(literal(1)).select_from(TRACES).where(own).offset(0).exists()
            traces.append(Subjects(scores.where(stray, ~stored), _WRITTEN, None))
    else:
        both = scores.outerjoin(TRACES, own).where(wanted | and_(_STARTED.is_(None), stray))
        traces = [Subjects(both, func.coalesce(_STARTED, _WRITTEN), TRACES.c.trace_id)]

    if in_one_pass:
        session.execute(text(_ALL_BUT_HASHING.format("off")))
    yield [*traces, interactions]
    if in_one_pass:
        session.execute(text(_ALL_BUT_HASHING.format("on")))


def _of_interactions(scores: Select[Any], selection: Selection) -> Subjects:
    subject, asked = col(Score.interaction_id), col(LiveInteraction.created_at)
    scores = scores.join(LiveInteraction, subject == LiveInteraction.id).where(
        subject.is_not(None),
        col(LiveInteraction.project_id) == selection.project_id,
        selection.covers(asked),
    )
    if selection.narrowed:
        source = TRACES.c.trace_id == LiveInteraction.source_trace_id
        scores = scores.join(TRACES, source).where(*selection.matching)
    return Subjects(scores, asked, subject)


def _is_much_of_the_table(session: Session, wanted: Any) -> bool:
    size = session.scalar(text("SELECT reltuples FROM pg_class WHERE oid = 'scores'::regclass"))
    few = max(int(size / _SCORES_PER_LOOK_UP), _ALWAYS_FEW)
    one_more = select(_STARTED).where(wanted).order_by(_STARTED).offset(few).limit(1)
    with through_indexes(session):
        return session.scalar(one_more) is not None
