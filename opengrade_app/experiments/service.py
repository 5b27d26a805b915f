"""Creating, finding and deleting experiments."""

import re
import uuid
from typing import Any

from sqlalchemy import delete
from sqlmodel import Session, col, select

from opengrade_app.app_configs.service import get_app_config, resolve_alias
from opengrade_app.datasets.models import Dataset
from opengrade_app.db.tables import fetch
from opengrade_app.errors import Invalid
from opengrade_app.experiments.models import Experiment
from opengrade_app.experiments.schemas import (
    ExperimentCreate,
    ExperimentStatus,
    ExperimentView,
    GitRevision,
)
from opengrade_app.metrics_sets.service import hold_metrics_set
from opengrade_app.schemas import Listing


def create_experiment(
    session: Session, project_id: uuid.UUID, new: ExperimentCreate
) -> ExperimentView:
    app_config_id, params = _configuration(session, project_id, new)
    # Locked, so that neither can change in a way that only an unused one may.
    if new.metrics_set_id:
        hold_metrics_set(session, new.metrics_set_id, project_id=project_id)
    fetch(session, Dataset, new.dataset_id, project_id=project_id, lock=True)
    if new.baseline_experiment_id:
        fetch(session, Experiment, new.baseline_experiment_id, project_id=project_id)
    experiment = Experiment(
        project_id=project_id,
        name=new.name,
        version=new.version,
        status=ExperimentStatus.CREATED,
        dataset_id=new.dataset_id,
        params=params,
        app_config_id=app_config_id,
        metrics_set_id=new.metrics_set_id,
        baseline_experiment_id=new.baseline_experiment_id,
        git=_without_credentials(new.git) if new.git else None,
    )
    session.add(experiment)
    session.flush()
    return ExperimentView.model_validate(experiment)


def get_experiment(
    session: Session, experiment_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> ExperimentView:
    found = fetch(session, Experiment, experiment_id, project_id=project_id)
    return ExperimentView.model_validate(found)


def list_experiments(
    session: Session, project_id: uuid.UUID, listing: Listing
) -> list[ExperimentView]:
    query = select(Experiment).where(Experiment.project_id == project_id)
    if listing.name is not None:
        query = query.where(Experiment.name == listing.name)
    query = query.order_by(col(Experiment.created_at).desc(), col(Experiment.id))
    rows = session.exec(query.offset(listing.offset).limit(listing.limit))
    return [ExperimentView.model_validate(row) for row in rows]


def delete_experiment(
    session: Session, experiment_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> None:
    """Delete an experiment with its outputs, runs, scores and aliases."""
    experiment = fetch(session, Experiment, experiment_id, project_id=project_id)
    session.exec(delete(Experiment).where(col(Experiment.id) == experiment.id))


def _configuration(
    session: Session, project_id: uuid.UUID, new: ExperimentCreate
) -> tuple[uuid.UUID | None, dict[str, Any]]:
    if new.app_config_id and new.app_config_alias is not None:
        raise Invalid("Give app_config_id or app_config_alias, not both.")
    if new.app_config_id:
        config = get_app_config(session, new.app_config_id, project_id=project_id)
    elif new.app_config_alias is not None:
        config = resolve_alias(session, project_id, new.app_config_alias)
    else:
        return None, new.params or {}
    if new.params:
        raise Invalid("An app config is the experiment's model_config. Give one or the other.")
    return config.id, config.model_dump(include={"prompt", "model", "retrieval"})


def _without_credentials(git: GitRevision) -> dict[str, Any]:
    # CI systems clone from https://user:token@host/..., and everyone who can read would see it.
    remote = git.remote_url and re.sub(r"(?i)^(https?://)[^/]*@", r"\1", git.remote_url)
    return git.model_dump() | {"remote_url": remote}
