from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.overview import service
from opengrade_app.overview.schemas import Overview, OverviewQuery

router = make_router("Projects")


@router.get("/projects/{project_id}/overview")
@requires(Scope.READ)
def get_overview(
    db: Db, project: CurrentProject, query: Annotated[OverviewQuery, Query()]
) -> Overview:
    """Production and live interactions over a window, the latest experiment, and firing alerts."""
    return service.get_overview(db, project.id, query)
