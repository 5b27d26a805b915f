from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import transaction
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
def preview_evaluator(project_id: str, request: PreviewRequest) -> Preview:
    """Grade one sample with a config. Nothing is stored but the cost of a judge's call."""
    # Not `CurrentProject`, which would hold a connection while a model answers.
    with transaction() as session:
        project = get_project(session, project_id)
    return service.preview(project.id, request)


@router.get("/evaluators/{evaluator_id}")
@requires(Scope.READ)
def get_evaluator(db: Db, evaluator_id: str) -> EvaluatorView:
    """One version of an evaluator."""
    return service.get_evaluator(db, evaluator_id)
