from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.projects import service
from opengrade_app.projects.schemas import ProjectCreate, ProjectListing, ProjectView

router = make_router("Projects")


@router.get("/projects")
@requires(Scope.READ)
def list_projects(db: Db, listing: Annotated[ProjectListing, Query()]) -> list[ProjectView]:
    """Projects, oldest first."""
    return service.list_projects(db, listing)


@router.post("/projects", status_code=201)
@requires(Scope.WRITE)
def create_project(db: Db, new: ProjectCreate) -> ProjectView:
    """Create a project. The slug defaults to the name in lower case, with hyphens."""
    return service.create_project(db, new)


@router.get("/projects/{project_id}")
@requires(Scope.READ)
def get_project(project: CurrentProject) -> ProjectView:
    """One project, by id or slug."""
    return project
