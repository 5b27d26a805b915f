"""What the Langfuse SDKs call for tracing and scores. Their OTLP route is in `otlp`."""

from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Body, Request, Response
from fastapi.responses import RedirectResponse

from api.dependencies import Caller, CurrentProject, Db
from api.guard.requests import body_limit
from api.routing import make_router
from opengrade_app import limits
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.ingest.langfuse import schemas, service

router = make_router("Langfuse", prefix="")

_BATCH = {
    "type": "object",
    "properties": {"batch": {"type": "array", "items": {"type": "object"}}},
    "required": ["batch"],
}


@router.post(
    "/api/public/ingestion",
    status_code=207,
    openapi_extra={"requestBody": {"content": {"application/json": {"schema": _BATCH}}}},
)
@requires(Scope.INGEST)
async def ingest_batch(request: Request, caller: Caller) -> schemas.IngestionResult:
    """Store a batch of Langfuse's events: traces, observations, their updates and scores."""
    return await service.ingest_batch(request.stream(), request.headers, caller.key_name)


@router.post(
    "/api/public/scores",
    responses={202: {"model": schemas.ScoresAccepted}, 207: {"model": schemas.ScoresResult}},
)
@requires(Scope.INGEST)
@body_limit(limits.LANGFUSE_SCORES_BYTES)
def submit_scores(
    db: Db,
    request: Request,
    response: Response,
    caller: Caller,
    sent: Annotated[list[Any] | dict[str, Any], Body()],
) -> schemas.ScoreCreated | schemas.ScoresResult | schemas.ScoresAccepted:
    """Store one Langfuse score (200), or an array of them (202, or 207 if some are refused)."""
    if isinstance(sent, dict):
        return service.submit_score(db, request.headers, sent, caller.key_name)
    result = service.submit_scores(db, request.headers, sent, caller.key_name)
    response.status_code = 207 if result.rejected else 202
    return result if result.rejected else schemas.ScoresAccepted()


@router.get("/api/public/projects")
@requires(Scope.INGEST)
def current_project(db: Db, request: Request) -> schemas.Projects:
    """The project that the public key names, created on first use. `auth_check()` calls this."""
    return schemas.Projects(data=[service.current_project(db, request.headers)])


@router.post("/api/public/media")
@requires(Scope.INGEST)
def decline_media(offer: schemas.MediaOffer) -> schemas.MediaAnswer:
    """Files are not stored. The answer tells the SDK that there is nothing to upload."""
    return service.decline_media(offer)


@router.get("/project/{project_id}/traces/{trace_id}", status_code=307)
@requires(Scope.READ)
def open_trace(project: CurrentProject, trace_id: str) -> RedirectResponse:
    """Leads from the link that an SDK's `get_trace_url()` makes to the trace's page."""
    return RedirectResponse(f"/projects/{quote(project.slug)}/traces/{quote(trace_id, safe='')}")
