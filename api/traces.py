from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.scores.schemas import ScoredTrace
from opengrade_app.scores.trace_scores import get_scored_trace
from opengrade_app.traces import detail, facets, listing
from opengrade_app.traces.schemas import (
    FacetListing,
    SpanContent,
    TraceFacets,
    TraceListing,
    TraceOutline,
    TracePage,
)

router = make_router("Traces")


@router.get("/projects/{project_id}/traces")
@requires(Scope.READ)
def list_traces(
    db: Db, project: CurrentProject, wanted: Annotated[TraceListing, Query()]
) -> TracePage:
    """Traces that match every filter, newest first."""
    return listing.list_traces(db, project.id, wanted)


@router.get("/projects/{project_id}/traces/facets")
@requires(Scope.READ)
def trace_facets(
    db: Db, project: CurrentProject, wanted: Annotated[FacetListing, Query()]
) -> TraceFacets:
    """The names, tags, metadata keys, users and sessions seen, with trace counts."""
    return facets.trace_facets(db, project.id, wanted)


@router.get("/projects/{project_id}/traces/{trace_id}")
@requires(Scope.READ)
def get_trace(db: Db, project: CurrentProject, trace_id: str) -> ScoredTrace:
    """A trace with everything that its spans carried, and its scores."""
    return get_scored_trace(db, project.id, trace_id)


@router.get("/projects/{project_id}/traces/{trace_id}/outline")
@requires(Scope.READ)
def get_outline(db: Db, project: CurrentProject, trace_id: str) -> TraceOutline:
    """A trace's span tree, with times and usage but without content."""
    return detail.get_outline(db, project.id, trace_id)


@router.get("/projects/{project_id}/traces/{trace_id}/spans/{span_id}")
@requires(Scope.READ)
def get_span(
    db: Db,
    project: CurrentProject,
    trace_id: str,
    span_id: str,
    clip: Annotated[int | None, Query(ge=100, description="Cut longer text here")] = None,
) -> SpanContent:
    """One span's attributes, events, messages and documents."""
    return detail.get_span(db, project.id, trace_id, span_id, clip=clip)
