"""Reading evaluation runs and their results."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from sqlalchemy import ColumnElement
from sqlmodel import Session, col, select

from opengrade_app.db.bulk import among, columns_of
from opengrade_app.db.tables import fetch
from opengrade_app.experiments.models import EvaluationRun, Experiment, RunMetric
from opengrade_app.experiments.run_schemas import FINISHED, ResultView, RunDetail, RunView
from opengrade_app.schemas import Window
from opengrade_app.scores.models import Score

RESULT_COLUMNS: list[Any] = [
    *(Score.id, Score.run_id, Score.dataset_item_id, Score.repeat, col(Score.name).label("metric")),
    *(col(Score.value).label("score"), Score.label, Score.explanation, Score.meta),
    Score.text_value,
]


def read_runs(
    session: Session, experiment_ids: Collection[uuid.UUID], *conditions: ColumnElement[bool]
) -> list[RunView]:
    """Oldest first, each with its totals."""
    stale = col(EvaluationRun.outputs_revision) != Experiment.outputs_revision
    query = (
        select(*columns_of(EvaluationRun))
        .add_columns(stale.label("stale"))
        .join(Experiment)
        .where(among(EvaluationRun.experiment_id, experiment_ids), *conditions)
        .order_by(col(EvaluationRun.created_at), col(EvaluationRun.id))
    )
    runs = session.execute(query).all()
    totals = select(*columns_of(RunMetric)).where(among(RunMetric.run_id, (run.id for run in runs)))
    metrics = defaultdict(list)
    for row in session.execute(totals.order_by(col(RunMetric.position))):
        metrics[row.run_id].append(row)
    return [RunView.model_validate({**run._mapping, "metrics": metrics[run.id]}) for run in runs]


def current_runs(runs: Iterable[RunView]) -> list[RunView]:
    """Of one experiment's runs, the last fresh, finished one of each evaluator family, by name."""
    last = {run.evaluator_name: run for run in runs if run.status in FINISHED and not run.stale}
    return [last[name] for name in sorted(last)]


def list_runs(
    session: Session, experiment_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> list[RunView]:
    return read_runs(session, [fetch(session, Experiment, experiment_id, project_id=project_id).id])


def get_run(session: Session, run_id: uuid.UUID | str, window: Window) -> RunDetail:
    run = fetch(session, EvaluationRun, run_id)
    return detail_runs(session, run.experiment_id, [run.id], window)[0]


def detail_runs(
    session: Session, experiment_id: uuid.UUID, run_ids: Collection[uuid.UUID], window: Window
) -> list[RunDetail]:
    runs = read_runs(session, [experiment_id], among(EvaluationRun.id, run_ids))
    return [_with_results(session, run, window) for run in runs]


def _with_results(session: Session, run: RunView, window: Window) -> RunDetail:
    query = (
        select(*RESULT_COLUMNS)
        .where(Score.run_id == run.id)
        .order_by(col(Score.dataset_item_id), col(Score.name), col(Score.repeat))
        .offset(window.offset)
        .limit(window.limit and window.limit + 1)
    )
    rows = session.execute(query).all()
    page = rows[: window.limit]
    return RunDetail(
        **dict(run),
        results=[ResultView.model_validate(row) for row in page],
        next_offset=window.offset + len(page) if len(rows) > len(page) else None,
    )
