from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.app_configs import service
from opengrade_app.app_configs.schemas import (
    AppConfigAliasView,
    AppConfigCreate,
    AppConfigListing,
    AppConfigPin,
    AppConfigView,
)

router = make_router("App configs")


@router.post("/projects/{project_id}/app-configs", status_code=201)
@requires(Scope.WRITE)
def create_app_config(db: Db, project: CurrentProject, new: AppConfigCreate) -> AppConfigView:
    """Store the next version of a name."""
    return service.create_app_config(db, project.id, new)


@router.get("/projects/{project_id}/app-configs")
@requires(Scope.READ)
def list_app_configs(
    db: Db, project: CurrentProject, listing: Annotated[AppConfigListing, Query()]
) -> list[AppConfigView]:
    """App configs by name and version."""
    return service.list_app_configs(db, project.id, listing)


@router.get("/projects/{project_id}/app-configs/by-name/{name:path}/versions")
@requires(Scope.READ)
def list_app_config_versions(db: Db, project: CurrentProject, name: str) -> list[AppConfigView]:
    """Every version of one name, from the first."""
    return service.list_app_configs(db, project.id, AppConfigListing(name=name))


@router.get("/app-configs/{app_config_id}")
@requires(Scope.READ)
def get_app_config(db: Db, app_config_id: str) -> AppConfigView:
    """One version of an app config."""
    return service.get_app_config(db, app_config_id)


@router.put("/projects/{project_id}/app-config-aliases/{alias}")
@requires(Scope.WRITE)
def set_app_config_alias(
    db: Db, project: CurrentProject, alias: str, pin: AppConfigPin
) -> AppConfigAliasView:
    """Point an alias, such as `prod`, at a version."""
    return service.set_alias(db, project.id, alias, pin.app_config_id)


@router.get("/projects/{project_id}/app-config-aliases")
@requires(Scope.READ)
def list_app_config_aliases(db: Db, project: CurrentProject) -> list[AppConfigAliasView]:
    """The project's app config aliases, by name."""
    return service.list_aliases(db, project.id)


@router.delete("/projects/{project_id}/app-config-aliases/{alias}", status_code=204)
@requires(Scope.WRITE)
def delete_app_config_alias(db: Db, project: CurrentProject, alias: str) -> None:
    """Delete an alias. The config stays."""
    service.delete_alias(db, project.id, alias)
