"""Scoring an experiment, one batch of items to a job.

A job stores its scores, moves its runs' place in the dataset and queues the next job in one
transaction. A job that is killed before that runs again; one that is run twice finds the place
moved and does nothing. So every item is scored once.
"""

import dataclasses
import logging
import time
import uuid
from collections.abc import Sequence

from sqlmodel import Session, col, select

from opengrade_app.datasets.models import DatasetItem
from opengrade_app.db.engine import transaction
from opengrade_app.db.tables import now
from opengrade_app.errors import Busy
from opengrade_app.evaluators.grading import Outcome
from opengrade_app.evaluators.kinds import build_grader
from opengrade_app.evaluators.schemas import EvaluatorView
from opengrade_app.evaluators.service import get_evaluator
from opengrade_app.experiments import judging
from opengrade_app.experiments.answers import Answer, read_answers
from opengrade_app.experiments.models import EvaluationRun, Experiment
from opengrade_app.experiments.recording import settle, write_scores
from opengrade_app.experiments.run_schemas import UNDER_WAY, RunStatus
from opengrade_app.experiments.schemas import ExperimentStatus
from opengrade_app.experiments.totals import finish_run
from opengrade_app.jobs.queue import SCORING_QUEUE, WHILE_DATABASE_IS_AWAY, enqueue, queue
from opengrade_app.llm.occasion import Occasion, Purpose
from opengrade_app.scores.schemas import Source

log = logging.getLogger(__name__)

# Batches are sized to take about this long, so that progress shows and cancelling is prompt.
# A model judge's are longer, and report as they go.
BATCH_SECONDS = 1
SMALLEST_BATCH, FIRST_BATCH, LARGEST_BATCH = 8, 64, 4000


def queue_scoring(session: Session, runs: Sequence[EvaluationRun], size: int = FIRST_BATCH) -> None:
    enqueue(
        session,
        score_batch,
        experiment_id=str(runs[0].experiment_id),
        run_ids=[str(run.id) for run in runs],
        after=runs[0].done_through,
        size=size,
    )


@queue.task(name="score_batch", queue=SCORING_QUEUE, retry=WHILE_DATABASE_IS_AWAY)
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
    grades = {run.id: _grade(run, evaluators[run.id], answers, revision) for run in runs}

    with transaction() as session:
        experiment, runs = _due(session, experiment_id, run_ids, after)
        if experiment is None or not runs:
            return
        for run in runs:
            outcomes = (
                (answer.item_id, answer.repeat, _marked(outcome, answer))
                for answer, given in zip(answers, grades[run.id], strict=True)
                for outcome in given
            )
            write_scores(session, experiment.project_id, run, Source.JUDGE, outcomes)
            _begin(run, revision)
            run.n_done += len({answer.position for answer in answers})
            run.done_through = answers[-1].position
            if judging.calls_model(run):
                judging.note_batch(session, run, grades[run.id])
            if run.n_done == run.n_items:
                finish_run(session, run, evaluators[run.id].metrics)
        if runs[0].status in UNDER_WAY:
            rate = size / (time.monotonic() - started)
            size = max(SMALLEST_BATCH, min(int(rate * BATCH_SECONDS), LARGEST_BATCH))
            if judging.calls_model(runs[0]):
                size = judging.batch_size(session, rate)
            queue_scoring(session, runs, size)
        else:
            settle(session, experiment, ExperimentStatus.COMPLETED)


def _grade(
    run: EvaluationRun, evaluator: EvaluatorView, answers: Sequence[Answer], revision: int
) -> list[list[Outcome]]:
    samples = [answer.sample for answer in answers]
    occasion = Occasion(purpose=Purpose.EXPERIMENT, run_id=run.id, model=run.meta.get("model"))
    if not judging.calls_model(run):
        return build_grader(evaluator, occasion).grade(samples)
    n_items = len({answer.position for answer in answers})

    def carry_on(share: float) -> bool:
        with transaction() as session:
            _, due = _due(session, str(run.experiment_id), [str(run.id)], run.done_through)
            for waiting in due:
                _begin(waiting, revision)
                waiting.meta = waiting.meta | {"n_graded": run.n_done + int(share * n_items)}
                # Until its first batch is stored, a run would seem to cost nothing.
                if share and not run.n_done:
                    judging.note_spend(session, waiting)
        return bool(due)

    grader = build_grader(evaluator, dataclasses.replace(occasion, carry_on=carry_on))
    grades = grader.grade(samples) if carry_on(0) else []
    with transaction() as session:
        # A cancelled run keeps no scores from this batch, but its calls were paid for.
        ended = session.get(EvaluationRun, run.id)
        if ended and ended.status == RunStatus.CANCELLED:
            judging.note_batch(session, ended, [])
    return grades


def _marked(outcome: Outcome, answer: Answer) -> Outcome:
    if answer.sample.failure is None:
        return outcome
    return dataclasses.replace(outcome, metadata={**outcome.metadata, "missing_output": True})


def _begin(run: EvaluationRun, revision: int) -> None:
    if run.status == RunStatus.PENDING:
        run.status, run.outputs_revision = RunStatus.RUNNING, revision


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
