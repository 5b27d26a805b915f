from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.metrics_sets import pack, service
from opengrade_app.metrics_sets.schemas import (
    MetricsSetChange,
    MetricsSetCreate,
    MetricsSetView,
    PackChange,
)
from opengrade_app.schemas import Listing

router = make_router("Metrics sets")


@router.get("/projects/{project_id}/metrics-sets")
@requires(Scope.READ)
def list_metrics_sets(
    db: Db, project: CurrentProject, listing: Annotated[Listing, Query()]
) -> list[MetricsSetView]:
    """Metrics sets by name, highest version first."""
    return service.list_metrics_sets(db, project.id, listing)


@router.post("/projects/{project_id}/metrics-sets", status_code=201)
@requires(Scope.WRITE)
def create_metrics_set(db: Db, project: CurrentProject, new: MetricsSetCreate) -> MetricsSetView:
    """Create a set. Each entry is tied to an evaluator version, made if there is none."""
    return service.create_metrics_set(db, project.id, new)


@router.get("/metrics-sets/{metrics_set_id}")
@requires(Scope.READ)
def get_metrics_set(db: Db, metrics_set_id: str) -> MetricsSetView:
    """One version of a set."""
    return service.get_metrics_set(db, metrics_set_id)


@router.patch("/metrics-sets/{metrics_set_id}")
@requires(Scope.WRITE)
def update_metrics_set(db: Db, metrics_set_id: str, change: MetricsSetChange) -> MetricsSetView:
    """Change a set in place; 409 once an experiment pins it."""
    return service.update_metrics_set(db, metrics_set_id, change)


@router.post("/metrics-sets/{metrics_set_id}/version", status_code=201)
@requires(Scope.WRITE)
def add_metrics_set_version(
    db: Db, metrics_set_id: str, change: MetricsSetChange | None = None
) -> MetricsSetView:
    """Copy a set, with any changes, as its next version."""
    return service.add_version(db, metrics_set_id, change or MetricsSetChange())


@router.delete("/metrics-sets/{metrics_set_id}", status_code=204)
@requires(Scope.WRITE)
def delete_metrics_set(db: Db, metrics_set_id: str) -> None:
    """Delete a set that is neither pinned nor the project's default."""
    service.delete_metrics_set(db, metrics_set_id)


@router.delete("/metrics-sets/{metrics_set_id}/entries/{entry_id}", status_code=204)
@requires(Scope.WRITE)
def delete_metrics_set_entry(db: Db, metrics_set_id: str, entry_id: str) -> None:
    """Remove an entry from a set that no experiment pins."""
    service.delete_entry(db, metrics_set_id, entry_id)


@router.get("/projects/{project_id}/metrics-pack")
@requires(Scope.READ)
def get_pack(db: Db, project: CurrentProject) -> MetricsSetView:
    """The project's default set."""
    return pack.get_pack(db, project.id)


@router.put("/projects/{project_id}/metrics-pack")
@requires(Scope.WRITE)
def replace_pack(db: Db, project: CurrentProject, change: PackChange) -> MetricsSetView:
    """Replace the default set's entries; 409 once an experiment pins it."""
    return pack.replace_pack(db, project.id, change)


@router.post("/projects/{project_id}/metrics-pack/ensure")
@requires(Scope.WRITE)
def ensure_pack(db: Db, project: CurrentProject) -> MetricsSetView:
    """The project's default set, created with the built-in RAG metrics if there is none."""
    return pack.ensure_pack(db, project.id)
