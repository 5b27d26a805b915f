"""Scoring an experiment, one batch of items to a job.

A job stores its scores, moves its runs' place in the dataset and queues the next job in one
transaction. A job that is killed before that runs again; one that is run twice finds the place
moved and does nothing. So every item is scored once.
"""

import logging
import time
import uuid
from collections.abc import Sequence

from procrastinate import SyncPsycopgConnector
from procrastinate.manager import JobManager
from sqlmodel import Session, col, select

from opengrade_app.datasets.models import DatasetItem
from opengrade_app.db.engine import driver_connection, transaction
from opengrade_app.db.tables import now
from opengrade_app.errors import Busy
from opengrade_app.evaluators.kinds import build_grader
from opengrade_app.evaluators.service import get_evaluator
from opengrade_app.experiments.answers import read_answers
from opengrade_app.experiments.models import EvaluationRun, Experiment
from opengrade_app.experiments.recording import settle, write_scores
from opengrade_app.experiments.run_schemas import UNDER_WAY, RunStatus
from opengrade_app.experiments.schemas import ExperimentStatus
from opengrade_app.experiments.totals import finish_run
from opengrade_app.jobs.queue import WHILE_DATABASE_IS_AWAY, queue
from opengrade_app.scores.schemas import Source

log = logging.getLogger(__name__)

# Batches are sized to take about this long, so that progress shows and cancelling is prompt
# whether an item takes microseconds or a model call.
BATCH_SECONDS = 1
SMALLEST_BATCH, FIRST_BATCH, LARGEST_BATCH = 8, 64, 4000


def queue_scoring(session: Session, runs: Sequence[EvaluationRun], size: int = FIRST_BATCH) -> None:
    job = score_batch.configure(connection=driver_connection(session))
    # In the worker the queue's own connector is asynchronous, and cannot join our transaction.
    job.job_manager = JobManager(SyncPsycopgConnector())
    job.defer(
        experiment_id=str(runs[0].experiment_id),
        run_ids=[str(run.id) for run in runs],
        after=runs[0].done_through,
        size=size,
    )


@queue.task(name="score_batch", retry=WHILE_DATABASE_IS_AWAY)
def score_batch(experiment_id: str, run_ids: list[str], after: int, size: int) -> None:
    """Score the `size` items that follow the position `after`, for each of the runs."""
    try:
        _score(experiment_id, run_ids, after, size)
    except Busy:
        raise
    except Exception:
        log.exception("Scoring the experiment %s stopped", experiment_id)
        with transaction() as session:
            _abort(session, experiment_id, run_ids, after)


def _score(experiment_id: str, run_ids: list[str], after: int, size: int) -> None:
    started = time.monotonic()
    with transaction() as session:
        experiment, runs = _due(session, experiment_id, run_ids, after)
        if experiment is None or not runs:
            return
        # Read before the outputs are, so that a change in between leaves the runs stale.
        revision = experiment.outputs_revision
        evaluators = {run.id: get_evaluator(session, run.evaluator_id) for run in runs}
        following = col(DatasetItem.position) > after
        answers = read_answers(session, experiment.id, experiment.dataset_id, following, limit=size)

    # No connection is held while graders work.
    samples = [answer.sample for answer in answers]
    grades = {run_id: build_grader(each).grade(samples) for run_id, each in evaluators.items()}

    with transaction() as session:
        experiment, runs = _due(session, experiment_id, run_ids, after)
        if experiment is None or not runs:
            return
        for run in runs:
            outcomes = (
                (answer.item_id, answer.repeat, outcome)
                for answer, given in zip(answers, grades[run.id], strict=True)
                for outcome in given
            )
            write_scores(session, experiment.project_id, run, Source.JUDGE, outcomes)
            if run.status == RunStatus.PENDING:
                run.status, run.outputs_revision = RunStatus.RUNNING, revision
            run.n_done += len({answer.position for answer in answers})
            run.done_through = answers[-1].position
            if run.n_done == run.n_items:
                finish_run(session, run, evaluators[run.id].metrics)
        if runs[0].status in UNDER_WAY:
            fitting = int(size * BATCH_SECONDS / (time.monotonic() - started))
            queue_scoring(session, runs, max(SMALLEST_BATCH, min(fitting, LARGEST_BATCH)))
        else:
            settle(session, experiment, ExperimentStatus.COMPLETED)


def _abort(session: Session, experiment_id: str, run_ids: list[str], after: int) -> None:
    experiment, runs = _due(session, experiment_id, run_ids, after)
    for run in runs:
        run.status, run.finished_at = RunStatus.ABORTED, now()
        run.error = "Scoring stopped on an unexpected error. The worker's log says what."
    if experiment and runs:
        settle(session, experiment, ExperimentStatus.FAILED)


def _due(
    session: Session, experiment_id: str, run_ids: list[str], after: int
) -> tuple[Experiment | None, Sequence[EvaluationRun]]:
    """The locked experiment, and those of the runs that are still waiting for this batch."""
    experiment = session.get(
        Experiment, uuid.UUID(experiment_id), with_for_update={"key_share": True}
    )
    waiting = select(EvaluationRun).where(
        col(EvaluationRun.id).in_([uuid.UUID(run_id) for run_id in run_ids]),
        col(EvaluationRun.status).in_(UNDER_WAY),
        EvaluationRun.done_through == after,
    )
    return experiment, session.exec(waiting).all()
