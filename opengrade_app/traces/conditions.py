"""Turns a filter into SQL, for lists, facets and monitoring alike."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import ColumnElement, text
from sqlmodel import Session

from opengrade_app.traces.models import TRACES
from opengrade_app.traces.schemas import Period

Condition = ColumnElement[bool]

_EQUAL = ("environment", "version", "user_id", "session_id", "name", "status", "experiment_id")


def column_conditions(
    session: Session, project_id: uuid.UUID, wanted: Period, *, production_only: bool = False
) -> list[Condition]:
    """The period, and each field of `wanted` that a column must equal."""
    # The right index depends on the values. After ten runs of a statement PostgreSQL would settle
    # on one plan for them all, which can be twenty times slower.
    session.execute(text("SET LOCAL plan_cache_mode = force_custom_plan"))
    conditions = [TRACES.c.project_id == project_id]
    for field in _EQUAL:
        if value := getattr(wanted, field, None):
            conditions.append(TRACES.c[field] == value)
    if wanted.since:
        conditions.append(TRACES.c.start_time >= wanted.since)
    if wanted.until:
        conditions.append(TRACES.c.start_time < wanted.until)
    if production_only:
        conditions.append(TRACES.c.experiment_id.is_(None))
    return conditions


@contextmanager
def through_indexes(session: Session) -> Iterator[None]:
    """Have queries with a limit follow an index in order and stop early.

    The planner does not know a project's size, and would now and then sort all its traces.
    """
    session.execute(text("SET LOCAL enable_sort = off; SET LOCAL enable_seqscan = off"))
    yield
    session.execute(text("SET LOCAL enable_sort = on; SET LOCAL enable_seqscan = on"))
