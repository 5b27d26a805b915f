"""The params and final figures that a caller logs on an experiment."""

import re
import sys
import uuid
from collections.abc import Mapping
from typing import Any

from sqlmodel import Session

from opengrade_app import limits
from opengrade_app.db.tables import fetch
from opengrade_app.errors import Conflict, Invalid
from opengrade_app.experiments.models import Experiment
from opengrade_app.experiments.schemas import ExperimentMetrics, ExperimentStatus, ExperimentView

_METRIC_KEY = re.compile(rf"[\w./-]{{1,{limits.NAME_CHARACTERS}}}", re.ASCII)


def update_params(
    session: Session, experiment_id: uuid.UUID | str, params: Mapping[str, Any]
) -> ExperimentView:
    experiment = fetch(session, Experiment, experiment_id, lock=True)
    if not params or not all(key.strip() for key in params):
        raise Invalid("Send at least one param, and give each a name.")
    if experiment.app_config_id:
        raise Conflict("This experiment's params are its app config's. Make a new version of that.")
    # Opening a run moves the status on, and nothing moves it back.
    if experiment.status != ExperimentStatus.CREATED:
        raise Conflict(
            f"This experiment is {experiment.status}, and its scores must keep describing its "
            "params. Log params before evaluating, or create a new experiment."
        )
    experiment.params = {**experiment.params, **params}
    return ExperimentView.model_validate(experiment)


def log_metrics(
    session: Session, experiment_id: uuid.UUID | str, metrics: Mapping[str, Any]
) -> ExperimentMetrics:
    """One value a key; the last write wins."""
    experiment = fetch(session, Experiment, experiment_id, lock=True)
    if not 1 <= len(metrics) <= limits.METRICS_PER_REQUEST:
        raise Invalid(f"Send from 1 to {limits.METRICS_PER_REQUEST:,} metrics in a request.")
    for key, value in metrics.items():
        check_metric_key(key)
        if type(value) not in (int, float) or abs(value) > sys.float_info.max:
            raise Invalid(f"The value of '{key}' must be a finite number.")
    experiment.metrics = experiment.metrics | {key: float(metrics[key]) for key in metrics}
    return get_metrics(session, experiment.id)


def get_metrics(session: Session, experiment_id: uuid.UUID | str) -> ExperimentMetrics:
    experiment = fetch(session, Experiment, experiment_id)
    return ExperimentMetrics(experiment_id=experiment.id, metrics=experiment.metrics)


def check_metric_key(key: str) -> None:
    if not _METRIC_KEY.fullmatch(key):
        raise Invalid(
            f"'{key:.40}' cannot be a metric's key. "
            f"Use 1 to {limits.NAME_CHARACTERS} letters, digits and _ . - /"
        )
