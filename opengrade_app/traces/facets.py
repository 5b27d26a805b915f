"""The values that traces have, with counts, for filters to offer."""

import uuid
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, func, select
from sqlmodel import Session

from opengrade_app.traces.conditions import Condition, column_conditions
from opengrade_app.traces.models import TRACES
from opengrade_app.traces.schemas import Facet, FacetListing, TraceFacets


def trace_facets(session: Session, project_id: uuid.UUID, listing: FacetListing) -> TraceFacets:
    conditions = column_conditions(session, project_id, listing)

    def top(value: ColumnElement[Any]) -> list[Facet]:
        return most_frequent(session, value, conditions, listing.limit)

    return TraceFacets(
        names=top(TRACES.c.name),
        tags=top(TRACES.c.tags),
        metadata_keys=top(TRACES.c.metadata_keys),
        users=top(TRACES.c.user_id),
        sessions=top(TRACES.c.session_id),
    )


def most_frequent(
    session: Session, value: ColumnElement[Any], conditions: list[Condition], limit: int
) -> list[Facet]:
    """The values of a column, or the members of an array column."""
    groups = select(value.label("value"), func.count().label("size")).where(*conditions)
    seen = groups.where(value.is_not(None)).group_by(value).subquery()
    if isinstance(value.type, ARRAY):
        # Far fewer arrays are distinct than there are traces, so they are grouped first.
        seen = select(func.unnest(seen.c.value).label("value"), seen.c.size).subquery()
    total = func.sum(seen.c.size).label("n_traces")
    ranked = select(seen.c.value, total).group_by(seen.c.value).order_by(total.desc(), seen.c.value)
    return [Facet.model_validate(row) for row in session.execute(ranked.limit(limit))]
