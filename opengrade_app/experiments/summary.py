"""An experiment's totals, whole or for each value of a metadata key."""

import uuid
from collections.abc import Collection, Sequence

from sqlmodel import Session, select

from opengrade_app import limits
from opengrade_app.datasets.items import metadata_text
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.errors import PastLimit
from opengrade_app.experiments.results import select_runs
from opengrade_app.experiments.run_schemas import (
    FINISHED,
    MetricTotals,
    RunView,
    Summary,
    SummaryGroup,
    SummaryRow,
    Totals,
)
from opengrade_app.experiments.runs import current_runs, read_runs
from opengrade_app.experiments.service import get_experiment
from opengrade_app.experiments.totals import NO_TOTALS, add_up


def summarise(
    session: Session,
    experiment_id: uuid.UUID | str,
    *,
    run_ids: Collection[uuid.UUID] | None = None,
    evaluator_ids: Collection[uuid.UUID] | None = None,
    group_by: str | None = None,
    project_id: uuid.UUID | None = None,
) -> Summary:
    experiment = get_experiment(session, experiment_id, project_id=project_id)
    runs = select_runs(session, experiment, run_ids=run_ids, evaluator_ids=evaluator_ids)
    if evaluator_ids:
        runs = [run for run in runs if run.evaluator_id in evaluator_ids]
    return Summary(
        experiment_id=experiment.id,
        evaluators=summary_rows(runs),
        stale_evaluators=stale_evaluators(read_runs(session, [experiment.id])),
        experiment_metrics=experiment.metrics,
        group_by=group_by or None,
        groups=_groups(session, experiment.dataset_id, runs, group_by) if group_by else [],
    )


def summary_rows(runs: Sequence[RunView]) -> list[SummaryRow]:
    return [_row(run, metric, metric) for run in runs for metric in run.metrics]


def stale_evaluators(runs: Sequence[RunView]) -> list[str]:
    """Of one experiment's runs, the families that have finished runs and no fresh one."""
    scored = {run.evaluator_name for run in runs if run.status in FINISHED}
    return sorted(scored - {run.evaluator_name for run in current_runs(runs)})


def _groups(
    session: Session, dataset_id: uuid.UUID, runs: Sequence[RunView], key: str
) -> list[SummaryGroup]:
    distinct = select(metadata_text(key)).where(DatasetItem.dataset_id == dataset_id).distinct()
    values = session.exec(distinct.limit(limits.GROUPS + 1)).all()
    if len(values) > limits.GROUPS:
        raise PastLimit(f"'{key}' has over {limits.GROUPS:,} values. Group by a key with fewer.")
    totals = {run.id: add_up(session, run.id, key) for run in runs}
    return [
        SummaryGroup(
            value=value,
            evaluators=[
                _row(run, metric, totals[run.id].get((value, metric.metric), NO_TOTALS))
                for run in runs
                for metric in run.metrics
            ],
        )
        for value in sorted(values, key=lambda value: (value is None, value))
    ]


def _row(run: RunView, metric: MetricTotals, totals: Totals) -> SummaryRow:
    return SummaryRow(
        **dict(metric) | dict(totals),
        evaluator_id=run.evaluator_id,
        evaluator_name=run.evaluator_name,
        run_id=run.id,
        status=run.status,
        stale=run.stale,
    )
