"""What a run adds when its evaluator calls a model: expected and real cost, and a warning."""

import uuid
from collections.abc import Sequence
from typing import Any

from pydantic import Field
from sqlmodel import Session, col

from opengrade_app import jsontext
from opengrade_app.datasets.models import Dataset, DatasetItem
from opengrade_app.db.tables import fetch
from opengrade_app.evaluators.grading import EvaluatorType, Outcome
from opengrade_app.evaluators.kinds import parse_config
from opengrade_app.evaluators.schemas import EvaluatorView
from opengrade_app.evaluators.service import get_evaluator
from opengrade_app.experiments.answers import read_answers
from opengrade_app.experiments.models import EvaluationRun, Experiment
from opengrade_app.judges.base import OUTPUT_INVALID, Judge, Task
from opengrade_app.judges.spend import run_spend
from opengrade_app.judges.warnings import output_warning
from opengrade_app.llm.connection import load_connection
from opengrade_app.llm.forecast import forecast
from opengrade_app.llm.occasion import Occasion
from opengrade_app.schemas import View

_SAMPLED_ITEMS = 100
# A batch ends with its slowest call while the other slots idle, so it is many calls deep.
_BATCH_SECONDS = 20
_FEWEST_WAVES, _MOST_WAVES, _MOST_ITEMS = 8, 64, 4096


class Estimate(View):
    """From an even sample of the items. What is in the cache is free."""

    evaluator_id: uuid.UUID
    evaluator_name: str
    model: str | None = Field(default=None, description="Null when no model would be called")
    expected_calls: int = 0
    expected_tokens: int = 0
    expected_cost_usd: float | None = Field(default=0, description="Null for an unpriced model")
    problem: str | None = Field(default=None, description="Why a judge would skip every item")


def estimate_evaluation(
    session: Session,
    experiment_id: uuid.UUID | str,
    evaluator_ids: Sequence[uuid.UUID],
    *,
    project_id: uuid.UUID | None = None,
) -> list[Estimate]:
    experiment = fetch(session, Experiment, experiment_id, project_id=project_id)
    evaluators = (
        get_evaluator(session, evaluator_id, project_id=experiment.project_id)
        for evaluator_id in dict.fromkeys(evaluator_ids)
    )
    return [_estimate(session, experiment, evaluator) for evaluator in evaluators]


def plan_run(
    session: Session, experiment: Experiment, run: EvaluationRun, evaluator: EvaluatorView
) -> None:
    estimate = _estimate(session, experiment, evaluator)
    if estimate.model is not None:
        run.meta = estimate.model_dump(exclude={"evaluator_id", "evaluator_name", "problem"})
        # Another model is another judge, and a difference between the two says nothing.
        run.config_hash = jsontext.digest([evaluator.config_hash, estimate.model])


def calls_model(run: EvaluationRun) -> bool:
    return "model" in run.meta


def batch_size(session: Session, items_a_second: float = 0) -> int:
    width = load_connection(session).options.max_concurrency
    waves = max(_FEWEST_WAVES, min(int(items_a_second * _BATCH_SECONDS / width), _MOST_WAVES))
    return width * min(waves, _MOST_ITEMS // width)


def note_batch(session: Session, run: EvaluationRun, grades: Sequence[Sequence[Outcome]]) -> None:
    """Bring the run's spend and warning up to date."""
    asked = [outcomes[0].metadata for outcomes in grades if "judgment_id" in outcomes[0].metadata]
    n_judged = run.meta.get("n_judged", 0) + len(asked)
    n_invalid = run.meta.get("n_invalid", 0)
    n_invalid += sum(about.get("reason") == OUTPUT_INVALID for about in asked)
    passing = ("n_graded", "warnings", "warning_detail")
    meta: dict[str, Any] = {key: value for key, value in run.meta.items() if key not in passing}
    meta |= {"n_judged": n_judged, "n_invalid": n_invalid}
    run.meta = meta | output_warning(n_invalid, n_judged, meta["model"])
    note_spend(session, run)


def note_spend(session: Session, run: EvaluationRun) -> None:
    run.meta = run.meta | run_spend(session, run.id).model_dump(exclude={"n_cached", "n_errors"})


def _estimate(session: Session, experiment: Experiment, evaluator: EvaluatorView) -> Estimate:
    free = Estimate(evaluator_id=evaluator.id, evaluator_name=evaluator.name)
    judge = parse_config(evaluator.config) if evaluator.type == EvaluatorType.LLM_JUDGE else None
    if not isinstance(judge, Judge):
        return free
    connection = load_connection(session)
    model = judge.model or connection.options.model
    if problem := connection.problem(model):
        return free.model_copy(update={"problem": problem})
    n_items = fetch(session, Dataset, experiment.dataset_id).n_items
    spread = col(DatasetItem.position) % max(n_items // _SAMPLED_ITEMS, 1) == 0
    answers = read_answers(session, experiment.id, experiment.dataset_id, spread)
    tasks = (judge.prepare(evaluator.metrics, answer.sample, connection) for answer in answers)
    requests = [task.request for task in tasks if isinstance(task, Task)]
    occasion = Occasion(project_id=evaluator.project_id, evaluator_id=evaluator.id)
    sampled = forecast(session, requests, occasion, connection)
    scale = n_items / max(len({answer.item_id for answer in answers}), 1)
    return Estimate(
        evaluator_id=evaluator.id,
        evaluator_name=evaluator.name,
        model=model,
        expected_calls=round(sampled.n_calls * scale),
        expected_tokens=round(sampled.tokens * scale),
        expected_cost_usd=sampled.cost_usd and sampled.cost_usd * scale,
    )
