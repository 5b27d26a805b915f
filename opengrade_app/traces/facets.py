"""The values that traces have, with counts, for filters to offer."""

import uuid
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlmodel import Session

from opengrade_app.traces.listing import Condition, column_conditions
from opengrade_app.traces.models import TRACES
from opengrade_app.traces.schemas import Facet, FacetListing, TraceFacets, TraceFilter


def trace_facets(session: Session, project_id: uuid.UUID, listing: FacetListing) -> TraceFacets:
    conditions = column_conditions(
        project_id, TraceFilter(since=listing.since, until=listing.until)
    )

    def top(value: ColumnElement[Any]) -> list[Facet]:
        return most_frequent(session, value, conditions, listing.limit)

    return TraceFacets(
        names=top(TRACES.c.name),
        tags=top(func.unnest(TRACES.c.tags)),
        metadata_keys=top(func.unnest(TRACES.c.metadata_keys)),
        users=top(TRACES.c.user_id),
        sessions=top(TRACES.c.session_id),
    )


def most_frequent(
    session: Session, value: ColumnElement[Any], conditions: list[Condition], limit: int
) -> list[Facet]:
    seen = select(value.label("value")).where(*conditions).subquery()
    counts = select(seen.c.value, func.count().label("n_traces")).where(seen.c.value.is_not(None))
    ranked = counts.group_by(seen.c.value).order_by(func.count().desc(), seen.c.value)
    return [Facet.model_validate(row) for row in session.execute(ranked.limit(limit))]
