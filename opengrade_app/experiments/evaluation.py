"""Starting, following and cancelling the scoring of an experiment."""

import asyncio
import uuid
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import update
from sqlmodel import Session, col, exists, select

from opengrade_app import limits
from opengrade_app.db.engine import call
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.kinds import build_grader
from opengrade_app.evaluators.service import get_evaluator
from opengrade_app.experiments import judging
from opengrade_app.experiments.binding import catch_up
from opengrade_app.experiments.models import EvaluationRun, Experiment
from opengrade_app.experiments.recording import open_run
from opengrade_app.experiments.run_schemas import (
    UNDER_WAY,
    EvaluatePackRequest,
    Evaluation,
    RunStatus,
)
from opengrade_app.experiments.runs import detail_runs
from opengrade_app.experiments.schemas import ExperimentStatus, ExperimentView
from opengrade_app.experiments.service import get_experiment
from opengrade_app.experiments.tasks import queue_scoring
from opengrade_app.metrics_sets.pack import ensure_pack
from opengrade_app.metrics_sets.service import hold_metrics_set
from opengrade_app.schemas import Window


class Started(NamedTuple):
    experiment_id: uuid.UUID
    run_ids: list[uuid.UUID]


def start_evaluation(
    session: Session,
    experiment_id: uuid.UUID | str,
    evaluator_ids: Sequence[uuid.UUID],
    *,
    project_id: uuid.UUID | None = None,
) -> Started:
    """Open a run for each evaluator, and hand them to the worker."""
    experiment = fetch(session, Experiment, experiment_id, project_id=project_id, lock=True)
    if not evaluator_ids:
        raise Invalid("Name at least one evaluator in evaluator_ids.")
    catch_up(session, experiment)
    runs = []
    for evaluator_id in dict.fromkeys(evaluator_ids):
        evaluator = get_evaluator(session, evaluator_id, project_id=experiment.project_id)
        # Refuses, here and not in the worker, what the server cannot run.
        build_grader(evaluator)
        runs.append(open_run(session, experiment, evaluator))
        judging.plan_run(session, experiment, runs[-1], evaluator)
    # Apart, so that the free checks do not wait for a model.
    if checks := [run for run in runs if not judging.calls_model(run)]:
        queue_scoring(session, checks)
    if judges := [run for run in runs if judging.calls_model(run)]:
        queue_scoring(session, judges, judging.batch_size(session))
    return Started(experiment.id, [run.id for run in runs])


def start_pack(
    session: Session,
    experiment_id: uuid.UUID | str,
    request: EvaluatePackRequest,
    *,
    project_id: uuid.UUID | None = None,
) -> Started:
    """Score with the request's metrics set, else the experiment's, else the project's default."""
    experiment = fetch(session, Experiment, experiment_id, project_id=project_id, lock=True)
    if set_id := request.metrics_set_id or experiment.metrics_set_id:
        chosen = hold_metrics_set(session, set_id, project_id=experiment.project_id)
    else:
        chosen = ensure_pack(session, experiment.project_id)
    evaluator_ids = [entry.evaluator_id for entry in chosen.entries if entry.enabled]
    if not evaluator_ids:
        raise Invalid(f"The metrics set '{chosen.name}' has no enabled entry. Enable or add one.")
    if request.save_as_default and request.metrics_set_id:
        experiment.metrics_set_id = chosen.id
    return start_evaluation(session, experiment.id, evaluator_ids)


async def finished(started: Started) -> None:
    """Wait for the runs to end, holding neither a connection nor a thread in between looks."""
    pause = 0.02
    while await call(_under_way, started):
        await asyncio.sleep(pause)
        pause = min(pause * 1.1, 0.5)


def describe(session: Session, started: Started) -> Evaluation:
    first_page = Window(limit=limits.PAGE_ROWS)
    return Evaluation(
        experiment=get_experiment(session, started.experiment_id),
        runs=detail_runs(session, started.experiment_id, started.run_ids, first_page),
    )


def cancel_experiment(
    session: Session, experiment_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> ExperimentView:
    """Stop any scoring. An experiment that has already ended stays as it is."""
    experiment = fetch(session, Experiment, experiment_id, project_id=project_id, lock=True)
    if experiment.status in (ExperimentStatus.CREATED, ExperimentStatus.RUNNING):
        experiment.status = ExperimentStatus.CANCELLED
        session.exec(
            update(EvaluationRun)
            .where(col(EvaluationRun.experiment_id) == experiment.id)
            .where(col(EvaluationRun.status).in_(UNDER_WAY))
            .values(status=RunStatus.CANCELLED, finished_at=now())
        )
    return ExperimentView.model_validate(experiment)


def _under_way(session: Session, started: Started) -> bool:
    unfinished = exists().where(
        col(EvaluationRun.id).in_(started.run_ids), col(EvaluationRun.status).in_(UNDER_WAY)
    )
    return session.exec(select(unfinished)).one()
