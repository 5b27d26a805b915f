"""The trace list: newest first, filtered, searched and paged by cursor."""

import base64
import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, FromClause, Row, Select, cast, literal, select, tuple_
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlmodel import Session

from opengrade_app import jsontext
from opengrade_app.errors import Invalid, Unprocessable
from opengrade_app.schemas import Moment
from opengrade_app.traces import terms
from opengrade_app.traces.models import TRACE_TEXTS, TRACES
from opengrade_app.traces.record import canonical_id
from opengrade_app.traces.schemas import TraceFilter, TraceListing, TracePage, TraceSummary

Condition = ColumnElement[bool]

# How many of the newest traces are tried one by one before an inverted index is asked.
PROBED_TRACES = 2000
_EQUAL_FIELDS = ("environment", "version", "user_id", "session_id", "name", "experiment_id")
_POSITION = TypeAdapter(tuple[Moment, str])


def list_traces(session: Session, project_id: uuid.UUID, listing: TraceListing) -> TracePage:
    rows = _find(session, project_id, listing, listing.limit + 1)
    items = [TraceSummary.model_validate(row._asdict()) for row in rows[: listing.limit]]
    return TracePage(items=items, next_cursor=_cursor(items[-1]) if rows[len(items) :] else None)


def column_conditions(project_id: uuid.UUID, wanted: TraceFilter) -> list[Condition]:
    """The part of a filter that is about single columns: all but tags, metadata and search."""
    conditions = [TRACES.c.project_id == project_id]
    for field in _EQUAL_FIELDS:
        if value := getattr(wanted, field):
            conditions.append(TRACES.c[field] == value)
    if wanted.status:
        # Written into the statement, or a prepared plan could not use the index of failures.
        conditions.append(TRACES.c.status == literal(wanted.status, literal_execute=True))
    if wanted.since:
        conditions.append(TRACES.c.start_time >= wanted.since)
    if wanted.until:
        conditions.append(TRACES.c.start_time < wanted.until)
    if wanted.production_only:
        conditions.append(TRACES.c.experiment_id.is_(None))
    return conditions


def _find(
    session: Session, project_id: uuid.UUID, listing: TraceListing, count: int
) -> Sequence[Row[Any]]:
    conditions = column_conditions(project_id, listing)
    if listing.cursor:
        conditions.append(
            tuple_(TRACES.c.start_time, TRACES.c.trace_id) < _position(listing.cursor)
        )
    labels = [terms.tag_label(project_id, tag) for tag in listing.tag if tag]
    labels += [terms.metadata_label(project_id, *pair.split(":", 1)) for pair in listing.metadata]
    search = (listing.search or "").strip()
    if not labels and not search:
        return session.execute(_newest(TRACES, count).where(*conditions)).all()

    query = terms.search_query(project_id, search)
    if search:
        by_id = _newest(TRACES, 1).where(*conditions, *_labelled(TRACES, labels))
        exact = session.execute(by_id.where(TRACES.c.trace_id == canonical_id(search))).all()
        if exact or query is None:
            return exact
    # An inverted index gives its matches in no order, so it is slow for a common value, and
    # reading in order is slow for a rare one. PostgreSQL cannot tell which a value is, so find out.
    rows = session.execute(_probe(conditions, labels, query, count)).all()
    if len(rows) == count:
        return rows
    return session.execute(_look_up(conditions, labels, query, count)).all()


def _probe(
    conditions: list[Condition], labels: list[int], query: str | None, count: int
) -> Select[Any]:
    recent = _newest(TRACES, PROBED_TRACES).add_columns(TRACES.c.labels).where(*conditions)
    recent = recent.add_columns(TRACES.c.project_id).subquery()
    return _newest(recent, count).where(*_labelled(recent, labels), *_saying(recent, query))


def _look_up(
    conditions: list[Condition], labels: list[int], query: str | None, count: int
) -> Select[Any]:
    if query is None:
        source, matches = TRACES, _labelled(TRACES, labels)
    else:
        source, matches = TRACE_TEXTS, [_matches(query)]
    hits = select(source.c.trace_id).where(*matches).cte().prefix_with("MATERIALIZED")
    found = select(TRACES).where(TRACES.c.trace_id == hits.c.trace_id, *conditions)
    # The limit keeps this a look-up for each hit, never a walk through all traces by time.
    found = found.limit(literal(1, literal_execute=True)).correlate(hits).lateral()
    return (
        _newest(found, count)
        .select_from(hits.join(found, literal(True)))
        .where(*_labelled(found, labels))
    )


def _newest(traces: FromClause, count: int) -> Select[Any]:
    order = traces.c.start_time.desc(), traces.c.trace_id.desc()
    return select(*traces.c[tuple(TraceSummary.model_fields)]).order_by(*order).limit(count)


def _labelled(traces: FromClause, labels: list[int]) -> list[Condition]:
    return [traces.c.labels.contains(labels)] if labels else []


def _saying(traces: FromClause, query: str | None) -> list[Condition]:
    if query is None:
        return []
    own_text = select(_matches(query)).where(
        TRACE_TEXTS.c.project_id == traces.c.project_id, TRACE_TEXTS.c.trace_id == traces.c.trace_id
    )
    return [own_text.scalar_subquery()]


def _matches(query: str) -> Condition:
    return TRACE_TEXTS.c.words.bool_op("@@")(cast(query, TSQUERY))


def _cursor(last: TraceSummary) -> str:
    position = _POSITION.dump_json((last.start_time, last.trace_id))
    return base64.urlsafe_b64encode(position).decode().rstrip("=")


def _position(cursor: str) -> tuple[datetime, str]:
    try:
        return _POSITION.validate_python(jsontext.loads(base64.urlsafe_b64decode(cursor + "==")))
    except (ValueError, Unprocessable):
        raise Invalid("This cursor is not one of ours. Pass `next_cursor` as it came.") from None
