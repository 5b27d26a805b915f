from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.monitoring import service
from opengrade_app.monitoring.schemas import (
    Monitoring,
    MonitoringFacets,
    MonitoringQuery,
    VersionsHealth,
    Window,
)
from opengrade_app.traces.schemas import Period

router = make_router("Monitoring")


@router.get("/projects/{project_id}/monitoring")
@requires(Scope.READ)
def get_monitoring(
    db: Db, project: CurrentProject, query: Annotated[MonitoringQuery, Query()]
) -> Monitoring:
    """Traffic, errors, latency, usage and scores, in all and over time; by default for 24 hours."""
    return service.get_monitoring(db, project.id, query)


@router.get("/projects/{project_id}/monitoring/facets")
@requires(Scope.READ)
def get_monitoring_facets(
    db: Db, project: CurrentProject, period: Annotated[Period, Query()]
) -> MonitoringFacets:
    """The environments and versions seen, with trace counts."""
    return service.get_facets(db, project.id, period)


@router.get("/projects/{project_id}/monitoring/versions")
@requires(Scope.READ)
def get_versions(
    db: Db, project: CurrentProject, window: Annotated[Window, Query()]
) -> VersionsHealth:
    """The health of each of the ten versions with the most traffic."""
    return service.get_versions(db, project.id, window)
