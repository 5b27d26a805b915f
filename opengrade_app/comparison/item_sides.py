"""What one experiment answered and scored, for a page of items."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import pstdev
from typing import Any

from sqlmodel import Session, col, select

from opengrade_app.comparison.pairs import ABSENT
from opengrade_app.comparison.schemas import ItemSide
from opengrade_app.comparison.scores import MetricScores, item_label
from opengrade_app.db.bulk import among
from opengrade_app.evaluators.verdict import Label
from opengrade_app.experiments.answers import Answer
from opengrade_app.experiments.results import load_answers
from opengrade_app.experiments.run_schemas import ResultView
from opengrade_app.experiments.runs import RESULT_COLUMNS
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.scores.models import Score


def read_item_sides(
    session: Session,
    experiment: ExperimentView,
    scores: MetricScores,
    item_ids: Sequence[uuid.UUID],
    rows: Iterable[int],
) -> list[ItemSide]:
    """`rows` has each item's row in `scores`."""
    answers = defaultdict(list)
    for answer in load_answers(session, experiment, item_ids):
        answers[answer.item_id].append(answer)
    query = select(*RESULT_COLUMNS).where(
        Score.run_id == scores.run.id,
        Score.name == scores.metric,
        among(Score.dataset_item_id, item_ids),
    )
    results = defaultdict(list)
    for result in session.execute(query.order_by(col(Score.repeat))):
        results[result.dataset_item_id].append(ResultView.model_validate(result))
    return [
        _side(
            scores.run.id,
            float(scores.values[row]) if row != ABSENT and scores.scored[row] else None,
            answers[item_id],
            results[item_id],
        )
        for item_id, row in zip(item_ids, rows, strict=True)
    ]


def _side(
    run_id: uuid.UUID, score: float | None, answers: Sequence[Answer], results: Sequence[ResultView]
) -> ItemSide:
    label = item_label([result.label for result in results])
    shown = next((result for result in results if result.label == label), None)
    answer = next((each for each in answers if shown and each.repeat == shown.repeat), answers[0])
    metadata = shown.metadata if shown else {}
    return ItemSide(
        run_id=run_id,
        actual_output=answer.sample.output,
        context=answer.context,
        error=answer.sample.failure,
        trace_id=answer.trace_id,
        score=score,
        label=label,
        explanation=shown and shown.explanation,
        metadata=metadata | {"repeats": _repeats(results)} if len(results) > 1 else metadata,
    )


def _repeats(results: Sequence[ResultView]) -> dict[str, Any]:
    labels = [result.label for result in results]
    values = [result.score for result in results if result.score is not None]
    passes, failures = labels.count(Label.PASS), labels.count(Label.FAIL)
    return {
        "n": len(results),
        "pass_rate": passes / (passes + failures) if passes or failures else None,
        "std": pstdev(values) if len(values) > 1 else None,
        "flaky": bool(passes and failures),
        "scores": [result.score for result in results],
        "labels": labels,
    }
