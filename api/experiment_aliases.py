from typing import Annotated

from fastapi import Query

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app import limits
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.experiments import aliases
from opengrade_app.experiments.schemas import AliasHistoryEntry, AliasMove, AliasMoved, AliasView

router = make_router("Experiment aliases")


@router.get("/projects/{project_id}/experiment-aliases")
@requires(Scope.READ)
def list_experiment_aliases(db: Db, project: CurrentProject) -> list[AliasView]:
    """The project's baselines, by name."""
    return aliases.list_aliases(db, project.id)


@router.put("/projects/{project_id}/experiment-aliases/{alias}")
@requires(Scope.WRITE)
def move_experiment_alias(
    db: Db, project: CurrentProject, alias: str, move: AliasMove
) -> AliasMoved:
    """Point an alias, such as `main`, at an experiment."""
    return aliases.move_alias(db, project.id, alias, move)


@router.get("/projects/{project_id}/experiment-aliases/{alias}")
@requires(Scope.READ)
def get_experiment_alias(db: Db, project: CurrentProject, alias: str) -> AliasView:
    """The experiment that an alias points to."""
    return aliases.get_alias(db, project.id, alias)


@router.get("/projects/{project_id}/experiment-aliases/{alias}/history")
@requires(Scope.READ)
def get_experiment_alias_history(
    db: Db,
    project: CurrentProject,
    alias: str,
    limit: Annotated[int, Query(ge=1, le=limits.PAGE_ROWS)] = 50,
) -> list[AliasHistoryEntry]:
    """An alias's moves, newest first."""
    return aliases.alias_history(db, project.id, alias, limit)


@router.delete("/projects/{project_id}/experiment-aliases/{alias}", status_code=204)
@requires(Scope.WRITE)
def delete_experiment_alias(db: Db, project: CurrentProject, alias: str) -> None:
    """Delete an alias. Its history stays."""
    aliases.delete_alias(db, project.id, alias)
