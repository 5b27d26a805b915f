from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.gate import service
from opengrade_app.gate.schemas import GateResult, ReleaseCheck

router = make_router("Gates")


@router.post("/projects/{project_id}/release-check")
@requires(Scope.WRITE)
def check_release(db: Db, project: CurrentProject, request: ReleaseCheck) -> GateResult:
    """Check an experiment against a policy. A gate that fails also answers 200."""
    return service.check_release(db, project.id, request)
