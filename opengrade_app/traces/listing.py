"""The trace list: newest first, filtered, searched and paged by cursor."""

import base64
import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import (
    ColumnElement,
    FromClause,
    Row,
    Select,
    cast,
    select,
    true,
    tuple_,
)
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.sql.util import ClauseAdapter
from sqlmodel import Session

from opengrade_app import jsontext
from opengrade_app.errors import Invalid, Unprocessable
from opengrade_app.schemas import Moment
from opengrade_app.traces import terms
from opengrade_app.traces.conditions import Condition, column_conditions, through_indexes
from opengrade_app.traces.models import TRACE_TEXTS, TRACES
from opengrade_app.traces.record import canonical_id
from opengrade_app.traces.schemas import TraceListing, TracePage, TraceSummary

# How many of the newest traces are tried one by one before an inverted index is asked.
PROBED_TRACES = 2000
_PROBED_PER_ROW = 20
_SUMMARY = tuple(TraceSummary.model_fields)
_POSITION = TypeAdapter(tuple[Moment, str])


class _Terms(NamedTuple):
    labels: list[int]
    query: str | None


def list_traces(
    session: Session, project_id: uuid.UUID, listing: TraceListing, *also: Condition
) -> TracePage:
    with through_indexes(session):
        rows = _find(session, project_id, listing, also, listing.limit + 1)
    items = [TraceSummary.model_validate(row._asdict()) for row in rows[: listing.limit]]
    return TracePage(items=items, next_cursor=_cursor(items[-1]) if rows[len(items) :] else None)


def _find(
    session: Session,
    project_id: uuid.UUID,
    listing: TraceListing,
    also: Sequence[Condition],
    count: int,
) -> Sequence[Row[Any]]:
    conditions = column_conditions(
        session, project_id, listing, production_only=listing.production_only
    )
    conditions += also
    if listing.cursor:
        conditions.append(tuple_(*_order(TRACES)) < _position(listing.cursor))
    labels = [terms.tag_label(project_id, tag) for tag in listing.tag if tag]
    labels += [terms.metadata_label(project_id, *pair.split(":", 1)) for pair in listing.metadata]
    search = (listing.search or "").strip()
    if not labels and not search:
        return session.execute(_summaries(TRACES, count).where(*conditions)).all()

    wanted = _Terms(labels, terms.search_query(project_id, search, labels))
    if search:
        named = _one_trace(project_id, canonical_id(search)).subquery()
        by_id = _summaries(named, 1).where(*_on(named, conditions), *_labelled(named, labels))
        if (rows := session.execute(by_id).all()) or wanted.query is None:
            return rows
    # An inverted index gives its matches in no order, so it is slow for a common value, and
    # reading in order is slow for a rare one. PostgreSQL cannot tell which a value is, so find out.
    probed = max(PROBED_TRACES, _PROBED_PER_ROW * count)
    rows = session.execute(_probe(conditions, wanted, probed, count)).all()
    unprobed = _newest(select(TRACES.c.start_time), TRACES, 1).where(*conditions).offset(probed)
    if len(rows) == count or session.scalar(unprobed) is None:
        return rows
    return session.execute(_look_up(project_id, conditions, wanted, count)).all()


def _probe(conditions: list[Condition], wanted: _Terms, probed: int, count: int) -> Select[Any]:
    recent = _newest(select(TRACES), TRACES, probed).where(*conditions).subquery()
    found = _summaries(recent, count).where(*_labelled(recent, wanted.labels))
    if wanted.query is None:
        return found
    own_text = select(_matches(wanted.query)).filter_by(
        project_id=recent.c.project_id, trace_id=recent.c.trace_id
    )
    return found.where(own_text.scalar_subquery())


def _look_up(
    project_id: uuid.UUID, conditions: list[Condition], wanted: _Terms, count: int
) -> Select[Any]:
    """Sorts the index's matches, then reads their traces one by one until the page is full."""
    if wanted.query is None:
        matches = select(*_order(TRACES)).where(*_labelled(TRACES, wanted.labels))
    else:
        matches = select(*_order(TRACE_TEXTS)).where(_matches(wanted.query))
    unsorted = matches.cte().prefix_with("MATERIALIZED")
    hits = _newest(select(unsorted), unsorted, None).subquery()
    trace = _one_trace(project_id, hits.c.trace_id).correlate(hits).lateral()
    found = select(*trace.c[_SUMMARY]).select_from(hits.join(trace, true()))
    return _newest(found, hits, count).where(
        *_on(trace, conditions), *_labelled(trace, wanted.labels)
    )


def _one_trace(project_id: uuid.UUID, trace_id: Any) -> Select[Any]:
    """OFFSET 0 keeps outer conditions from steering the planner away from the primary key."""
    return select(TRACES).filter_by(project_id=project_id, trace_id=trace_id).offset(0)


def _on(traces: FromClause, conditions: list[Condition]) -> list[Condition]:
    """The same conditions, about a subquery of `traces`."""
    return [ClauseAdapter(traces).traverse(condition) for condition in conditions]


def _order(table: FromClause) -> tuple[ColumnElement[Any], ...]:
    return table.c.start_time, table.c.trace_id


def _newest(query: Select[Any], table: FromClause, count: int | None) -> Select[Any]:
    return query.order_by(*(column.desc() for column in _order(table))).limit(count)


def _summaries(traces: FromClause, count: int) -> Select[Any]:
    return _newest(select(*traces.c[_SUMMARY]), traces, count)


def _labelled(traces: FromClause, labels: list[int]) -> list[Condition]:
    return [traces.c.labels.contains(labels)] if labels else []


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
