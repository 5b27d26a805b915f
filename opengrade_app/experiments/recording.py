"""What the server's runs and a client's share: opening a run, and writing its scores."""

import uuid
from collections.abc import Iterable

from sqlmodel import Session, col, exists, select

from opengrade_app import jsontext
from opengrade_app.datasets.versions import freeze
from opengrade_app.db.bulk import ascending_ids, copy_rows, json_cell
from opengrade_app.db.tables import now
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.grading import Outcome
from opengrade_app.evaluators.schemas import EvaluatorView
from opengrade_app.experiments.models import EvaluationRun, Experiment
from opengrade_app.experiments.run_schemas import UNDER_WAY, RunStatus
from opengrade_app.experiments.schemas import ExperimentStatus
from opengrade_app.scores.models import Score
from opengrade_app.scores.schemas import Source

_COPIED = (
    *("project_id", "run_id", "evaluator_id", "source", "created_at", "updated_at", "id"),
    *("dataset_item_id", "repeat", "name", "value", "label", "explanation", "meta", "text_value"),
)


def open_run(session: Session, experiment: Experiment, evaluator: EvaluatorView) -> EvaluationRun:
    """Add a run to a locked experiment. From here on its dataset version cannot change."""
    dataset = freeze(session, experiment.dataset_id)
    if not dataset.n_items:
        raise Invalid(f"The dataset '{dataset.name}' has no items to score. Add some first.")
    run = EvaluationRun(
        experiment_id=experiment.id,
        evaluator_id=evaluator.id,
        evaluator_name=evaluator.name,
        evaluator_version=evaluator.version,
        config_hash=evaluator.config_hash,
        status=RunStatus.PENDING,
        outputs_revision=experiment.outputs_revision,
        n_items=dataset.n_items,
    )
    session.add(run)
    experiment.status = ExperimentStatus.RUNNING
    session.flush()
    return run


def write_scores(
    session: Session,
    project_id: uuid.UUID,
    run: EvaluationRun,
    source: Source,
    outcomes: Iterable[tuple[uuid.UUID, int, Outcome]],
) -> None:
    """Store an outcome for each item's id and repeat."""
    moment, ids = now().isoformat(), ascending_ids()
    shared = (project_id.hex, run.id.hex, run.evaluator_id.hex, source.value, moment, moment)
    rows = (
        (
            *(*shared, next(ids), item_id, repeat, outcome.metric, outcome.value),
            outcome.label and outcome.label.value,
            outcome.explanation and jsontext.storable(outcome.explanation),
            json_cell(outcome.metadata or None),
            outcome.text_value,
        )
        for item_id, repeat, outcome in outcomes
    )
    copy_rows(session, Score, _COPIED, rows)


def settle(session: Session, experiment: Experiment, status: ExperimentStatus) -> None:
    """Give the experiment this status, unless it has other runs that are still under way."""
    others = exists().where(
        col(EvaluationRun.experiment_id) == experiment.id, col(EvaluationRun.status).in_(UNDER_WAY)
    )
    if not session.exec(select(others)).one():
        experiment.status = status
