"""Adding up a run's scores. Each item weighs the same, however many its repeats."""

import uuid
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, func, null, select
from sqlmodel import Session, col

from opengrade_app.datasets.items import metadata_text
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.db.tables import now
from opengrade_app.evaluators.verdict import Label, Metric
from opengrade_app.experiments.models import EvaluationRun, RunMetric
from opengrade_app.experiments.run_schemas import RunStatus, Totals
from opengrade_app.scores.models import Score
from opengrade_app.scores.sums import pass_share

NO_TOTALS = Totals(
    **dict.fromkeys(("n_items", "n_scored", "n_error", "n_skipped"), 0),
    **dict.fromkeys(("n_error_repeats", "n_repeats", "n_flaky"), 0),
    mean_score=None,
    pass_rate=None,
)


def finish_run(session: Session, run: EvaluationRun, metrics: Sequence[Metric]) -> None:
    """Store the totals of a run that has all of its scores, and name it for its labels."""
    found = add_up(session, run.id)
    totals = [found.get((None, metric.name), NO_TOTALS) for metric in metrics]
    session.add_all(
        RunMetric(
            run_id=run.id,
            metric=metric.name,
            position=position,
            direction=metric.direction,
            threshold=metric.threshold,
            **dict(totals[position]),
        )
        for position, metric in enumerate(metrics)
    )
    run.status = _status(totals)
    run.finished_at = now()


def add_up(
    session: Session, run_id: uuid.UUID, group_by: str | None = None
) -> dict[tuple[str | None, str], Totals]:
    """Totals for each value of a metadata key, or None, and each metric."""
    items = per_item(run_id).subquery()
    group: Any = null()
    if group_by is not None:
        value = select(metadata_text(group_by)).where(col(DatasetItem.id) == items.c.item_id)
        group = value.scalar_subquery()
    item = select(items, group.label("value")).subquery().c
    scored = item.errors + item.skips < item.repeats
    query = select(
        item.value,
        item.metric,
        func.count().label("n_items"),
        func.count().filter(scored).label("n_scored"),
        func.count().filter(~scored, item.errors > 0).label("n_error"),
        func.count().filter(item.skips == item.repeats).label("n_skipped"),
        func.sum(item.errors).label("n_error_repeats"),
        func.max(item.repeats).label("n_repeats"),
        func.count().filter(item.passes > 0, item.fails > 0).label("n_flaky"),
        func.avg(item.mean).label("mean_score"),
        func.avg(pass_share(item.passes, item.fails)).label("pass_rate"),
    ).group_by(item.value, item.metric)
    return {(row.value, row.metric): Totals.model_validate(row) for row in session.execute(query)}


def per_item(run_id: uuid.UUID) -> Select[*tuple[Any, ...]]:
    """A row for each item and metric of a run. ERROR and SKIPPED results have no value."""
    label = col(Score.label)
    return (
        select(
            col(Score.dataset_item_id).label("item_id"),
            col(Score.name).label("metric"),
            func.avg(Score.value).label("mean"),
            func.count().label("repeats"),
            func.count().filter(label == Label.PASS).label("passes"),
            func.count().filter(label == Label.FAIL).label("fails"),
            func.count().filter(label == Label.ERROR).label("errors"),
            func.count().filter(label == Label.SKIPPED).label("skips"),
        )
        .where(col(Score.run_id) == run_id)
        .group_by(col(Score.dataset_item_id), col(Score.name))
    )


def _status(totals: Sequence[Totals]) -> RunStatus:
    if any(each.n_error_repeats for each in totals):
        return RunStatus.ERROR
    if any(each.pass_rate is not None and each.pass_rate < 1 for each in totals):
        return RunStatus.FAILED
    return RunStatus.PASSED if any(each.n_scored for each in totals) else RunStatus.SKIPPED
