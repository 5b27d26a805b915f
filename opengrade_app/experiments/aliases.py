"""Names such as `main` for the experiment that is the current baseline, and their history."""

import uuid

from sqlmodel import Session, col, select

from opengrade_app.db.locks import take_turn
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Conflict, NotFound
from opengrade_app.experiments.models import Experiment, ExperimentAlias, ExperimentAliasMove
from opengrade_app.experiments.schemas import (
    AliasHistoryEntry,
    AliasMove,
    AliasMoved,
    AliasTarget,
    AliasView,
    ExperimentStatus,
    NamedMove,
)
from opengrade_app.schemas import checked_name

PROMOTABLE = (ExperimentStatus.CREATED, ExperimentStatus.COMPLETED)


def move_alias(session: Session, project_id: uuid.UUID, name: str, move: AliasMove) -> AliasMoved:
    name = _locked_name(session, project_id, name)
    target = fetch(session, Experiment, move.experiment_id, project_id=project_id, lock=True)
    if target.status not in PROMOTABLE:
        raise Conflict(f"'{target.name}' is {target.status}. Evaluate it to the end first.")
    alias = session.get(ExperimentAlias, (project_id, name))
    if alias and alias.experiment_id == target.id:
        return AliasMoved(**dict(_view(alias, target)), changed=False)
    if alias is None:
        alias = ExperimentAlias(project_id=project_id, name=name, experiment_id=target.id)
    else:
        if not move.force:
            _check_same_exam(name, fetch(session, Experiment, alias.experiment_id), target)
        alias.previous_experiment_id, alias.experiment_id = alias.experiment_id, target.id
        alias.updated_at = now()
    entry = ExperimentAliasMove(
        project_id=project_id,
        alias=name,
        experiment_id=target.id,
        previous_experiment_id=alias.previous_experiment_id,
        note=move.note,
    )
    session.add_all([alias, entry])
    return AliasMoved(**dict(_view(alias, target)), changed=True)


def get_alias(session: Session, project_id: uuid.UUID, name: str) -> AliasView:
    alias = _existing(session, project_id, name.strip())
    return _view(alias, fetch(session, Experiment, alias.experiment_id))


def list_aliases(session: Session, project_id: uuid.UUID) -> list[AliasView]:
    query = select(ExperimentAlias, Experiment).join(Experiment)
    query = query.where(ExperimentAlias.project_id == project_id).order_by(ExperimentAlias.name)
    return [_view(alias, experiment) for alias, experiment in session.exec(query)]


def alias_history(
    session: Session, project_id: uuid.UUID, name: str, limit: int = 50
) -> list[AliasHistoryEntry]:
    """Newest first. A deleted alias keeps its history, and one that never was has none."""
    moves = ExperimentAliasMove
    query = select(moves).where(moves.project_id == project_id, moves.alias == name.strip())
    entries = session.exec(query.order_by(col(moves.created_at).desc()).limit(limit)).all()
    if not entries:
        raise NotFound(f"This project has never had an experiment alias '{name}'.")
    return [AliasHistoryEntry.model_validate(entry) for entry in entries]


def recent_moves(session: Session, project_id: uuid.UUID, limit: int = 50) -> list[NamedMove]:
    """The history of all of a project's aliases, newest first."""
    moves = ExperimentAliasMove
    query = select(moves, Experiment).where(moves.project_id == project_id)
    query = query.outerjoin(Experiment, col(Experiment.id) == moves.experiment_id)
    return [
        NamedMove(
            **dict(AliasHistoryEntry.model_validate(entry)),
            experiment=AliasTarget.model_validate(target) if target else None,
        )
        for entry, target in session.exec(query.order_by(col(moves.created_at).desc()).limit(limit))
    ]


def delete_alias(session: Session, project_id: uuid.UUID, name: str) -> None:
    session.delete(_existing(session, project_id, _locked_name(session, project_id, name)))


def _locked_name(session: Session, project_id: uuid.UUID, name: str) -> str:
    name = checked_name(name, "An alias")
    take_turn(session, "experiment alias", project_id, name)
    return name


def _existing(session: Session, project_id: uuid.UUID, name: str) -> ExperimentAlias:
    alias = session.get(ExperimentAlias, (project_id, name))
    if alias is None:
        raise NotFound(f"This project has no experiment alias '{name}'.")
    return alias


def _check_same_exam(name: str, current: Experiment, target: Experiment) -> None:
    if current.dataset_id != target.dataset_id:
        difference = "dataset version"
    elif current.metrics_set_id != target.metrics_set_id:
        difference = "metrics set"
    else:
        return
    raise Conflict(
        f"'{name}' points to '{current.name}', which used another {difference}, so the two did "
        "not sit the same exam. Use force to move it anyway."
    )


def _view(alias: ExperimentAlias, experiment: Experiment) -> AliasView:
    return AliasView(**alias.model_dump(), experiment=AliasTarget.model_validate(experiment))
