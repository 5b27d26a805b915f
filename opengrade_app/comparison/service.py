"""Compares a candidate experiment with its baseline."""

import uuid
from collections.abc import Mapping

from sqlmodel import Session

from opengrade_app import limits
from opengrade_app.comparison.metrics import compare_metric
from opengrade_app.comparison.pairs import pair
from opengrade_app.comparison.schemas import (
    ComparedRun,
    CompareOptions,
    Comparison,
    LoggedMetric,
    MetricComparison,
    Slice,
    Status,
)
from opengrade_app.comparison.scores import Side, load_groups, load_side
from opengrade_app.comparison.verdict import give_verdict
from opengrade_app.errors import PastLimit
from opengrade_app.experiments.results import select_runs
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.experiments.service import get_experiment
from opengrade_app.stats.intervals import tidy


def compare(
    session: Session,
    experiment_id: uuid.UUID | str,
    baseline_id: uuid.UUID | str,
    options: CompareOptions,
    *,
    project_id: uuid.UUID | None = None,
) -> Comparison:
    def load(experiment: ExperimentView, run_ids: list[uuid.UUID] | None) -> Side:
        runs = select_runs(
            session, experiment, run_ids=run_ids, evaluator_ids=options.evaluator_ids
        )
        return load_side(session, experiment, runs)

    ours, theirs = get_experiments(session, experiment_id, baseline_id, project_id)
    candidate = load(ours, options.candidate_run_ids)
    baseline = load(theirs, options.baseline_run_ids)
    groups = _slices(session, candidate, baseline, options.group_by) if options.group_by else []
    metrics = compare_sides(candidate, baseline)
    baseline_only = _only_in(baseline, candidate)

    def having(status: Status) -> list[MetricComparison]:
        return [metric for metric in metrics if metric.status == status]

    return Comparison(
        experiment_id=ours.id,
        baseline_experiment_id=theirs.id,
        verdict=give_verdict(metrics, baseline_only=baseline_only),
        metrics=metrics,
        regressions=having(Status.REGRESSION),
        improved=having(Status.IMPROVED),
        unchanged=having(Status.UNCHANGED),
        config_mismatches=having(Status.CONFIG_MISMATCH),
        insufficient_n=having(Status.INSUFFICIENT_N),
        candidate_only=_only_in(candidate, baseline),
        baseline_only=baseline_only,
        group_by=options.group_by,
        groups=groups,
        candidate_runs=_shared_runs(candidate, baseline),
        baseline_runs=_shared_runs(baseline, candidate),
        experiment_metrics=_logged_metrics(ours.metrics, theirs.metrics),
        candidate_git=ours.git and ours.git.model_dump(),
        baseline_git=theirs.git and theirs.git.model_dump(),
    )


def get_experiments(
    session: Session,
    experiment_id: uuid.UUID | str,
    baseline_id: uuid.UUID | str,
    project_id: uuid.UUID | None,
) -> tuple[ExperimentView, ExperimentView]:
    candidate = get_experiment(session, experiment_id, project_id=project_id)
    return candidate, get_experiment(session, baseline_id, project_id=candidate.project_id)


def compare_sides(candidate: Side, baseline: Side) -> list[MetricComparison]:
    return [
        compare_metric(pair(scores, baseline.metrics[key]))
        for key, scores in candidate.metrics.items()
        if key in baseline.metrics
    ]


def refuse_too_many_slices(count: int, key: str) -> None:
    if count > limits.SLICES:
        raise PastLimit(
            f"The metadata key '{key}' has {count:,} values. "
            f"Group by a key with at most {limits.SLICES}."
        )


def _slices(session: Session, candidate: Side, baseline: Side, key: str) -> list[Slice]:
    groups = load_groups(session, candidate, key)
    refuse_too_many_slices(len(groups), key)
    their_groups = load_groups(session, baseline, key)
    theirs = baseline.split({value: their_groups.get(value, []) for value in groups})
    return [
        Slice(value=value, n_items=len(groups[value]), metrics=compare_sides(ours, theirs[value]))
        for value, ours in candidate.split(groups).items()
    ]


def _only_in(side: Side, other: Side) -> list[str]:
    return [scores.name for key, scores in side.metrics.items() if key not in other.metrics]


def _shared_runs(side: Side, other: Side) -> list[ComparedRun]:
    families = {run.evaluator_name for run in other.runs}
    return [
        ComparedRun(evaluator_id=run.evaluator_id, run_id=run.id, metadata=run.metadata)
        for run in side.runs
        if run.evaluator_name in families
    ]


def _logged_metrics(ours: Mapping[str, float], theirs: Mapping[str, float]) -> list[LoggedMetric]:
    return [
        LoggedMetric(
            key=key,
            candidate=ours.get(key),
            baseline=theirs.get(key),
            delta=tidy(ours[key] - theirs[key]) if key in ours and key in theirs else None,
        )
        for key in sorted({*ours, *theirs})
    ]
