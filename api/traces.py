from typing import Annotated

from fastapi import Query
from fastapi.responses import StreamingResponse

from api.dependencies import CurrentProject, Db
from api.files import MEDIA_TYPES, send
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.monitoring import scored_traces
from opengrade_app.monitoring.trace_schemas import (
    ScoredFilter,
    ScoredListing,
    ScoredPage,
)
from opengrade_app.scores.schemas import ScoredTrace
from opengrade_app.scores.trace_scores import get_scored_trace
from opengrade_app.traces import detail, facets
from opengrade_app.traces.schemas import (
    FacetListing,
    SpanContent,
    TraceFacets,
    TraceOutline,
)

router = make_router("Traces")


@router.get("/projects/{project_id}/traces")
@requires(Scope.READ)
def list_traces(
    db: Db, project: CurrentProject, wanted: Annotated[ScoredListing, Query()]
) -> ScoredPage:
    """Traces that match every filter, newest first, with their scores."""
    return scored_traces.list_scored_traces(db, project.id, wanted)


@router.get(
    "/projects/{project_id}/traces/export",
    response_class=StreamingResponse,
    responses={200: {"content": {MEDIA_TYPES["jsonl"]: {}}}},
)
@requires(Scope.READ)
def export_traces(
    project: CurrentProject, wanted: Annotated[ScoredFilter, Query()]
) -> StreamingResponse:
    """Every trace that matches, with its spans and scores, as JSON Lines."""
    return send(scored_traces.export_traces(project, wanted))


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
