from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app import limits
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.evaluators import kinds, service
from opengrade_app.evaluators.schemas import (
    EvaluatorCreate,
    EvaluatorListing,
    EvaluatorView,
    KindView,
    Preview,
    PreviewRequest,
)
from opengrade_app.projects.service import get_project

router = make_router("Evaluators")

# Threads of their own, or a slow model would take those that every other request needs.
_PREVIEW_THREADS = CapacityLimiter(limits.MODEL_CALLS_IN_FLIGHT)


@router.get("/evaluator-kinds")
@requires(Scope.READ)
def list_kinds() -> list[KindView]:
    """The kinds of evaluator, each with the JSON Schema of its options."""
    return kinds.list_kinds()


@router.get("/projects/{project_id}/evaluators")
@requires(Scope.READ)
def list_evaluators(
    db: Db, project: CurrentProject, listing: Annotated[EvaluatorListing, Query()]
) -> list[EvaluatorView]:
    """Evaluators by name, highest version first."""
    return service.list_evaluators(db, project.id, listing)


@router.post("/projects/{project_id}/evaluators", status_code=201)
@requires(Scope.WRITE)
def create_evaluator(db: Db, project: CurrentProject, new: EvaluatorCreate) -> EvaluatorView:
    """Create a version. A name and config that were posted before give that version again."""
    return service.create_evaluator(db, project.id, new)


@router.post("/projects/{project_id}/evaluators/preview")
@requires(Scope.WRITE)
async def preview_evaluator(project_id: str, request: PreviewRequest) -> Preview:
    """Grade one sample with a config. Nothing is stored but the cost of a judge's call."""
    # Not `CurrentProject`, which would hold a connection while a model answers.
    project = await call(get_project, project_id)
    return await to_thread.run_sync(service.preview, project.id, request, limiter=_PREVIEW_THREADS)


@router.get("/evaluators/{evaluator_id}")
@requires(Scope.READ)
def get_evaluator(db: Db, evaluator_id: str) -> EvaluatorView:
    """One version of an evaluator."""
    return service.get_evaluator(db, evaluator_id)
