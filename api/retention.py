from typing import Annotated

from fastapi import Query
from starlette.concurrency import run_in_threadpool

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.projects.service import get_project
from opengrade_app.retention import service, tasks
from opengrade_app.retention.schemas import Purge, PurgeOptions, Retention, RetentionChange

router = make_router("Retention")


@router.get("/projects/{project_id}/retention")
@requires(Scope.READ)
def get_retention(db: Db, project: CurrentProject) -> Retention:
    """The retention period, and what a purge would delete now."""
    return service.get_retention(db, project.id)


@router.put("/projects/{project_id}/retention")
@requires(Scope.ADMIN)
def set_retention(db: Db, project: CurrentProject, change: RetentionChange) -> Retention:
    """Set how many days of production data to keep. The first purge follows within an hour."""
    return service.set_retention(db, project.id, change)


@router.post("/projects/{project_id}/retention/purge")
@requires(Scope.ADMIN)
async def purge(
    project_id: str, query: Annotated[PurgeOptions, Query()], body: PurgeOptions | None = None
) -> Purge:
    """Delete what has expired, or with `dry_run` in the query or the body only count it."""
    dry_run = query.dry_run or bool(body and body.dry_run)
    project = await call(get_project, project_id)
    return await run_in_threadpool(service.purge, project.id, dry_run=dry_run)


@router.delete("/projects/{project_id}", status_code=204)
@requires(Scope.ADMIN)
def delete_project(db: Db, project: CurrentProject) -> None:
    """Delete a project and everything in it, for good."""
    tasks.delete_project(db, project.id)
