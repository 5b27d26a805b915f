"""Bounds on a metric's mean, and on the figures that an experiment logged."""

from collections.abc import Iterator, Mapping

from opengrade_app.comparison.coverage import error_caveat, loss_caveat
from opengrade_app.comparison.pairs import pair
from opengrade_app.comparison.scores import MetricKey, Side
from opengrade_app.comparison.wording import describe_counts
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.gate.checks import (
    Figure,
    check_bound,
    check_change,
    named_metrics,
    why_lacking,
)
from opengrade_app.gate.policy import Bounds, LoggedMetricRule
from opengrade_app.gate.schemas import Check, CheckStatus


def check_means(
    rules: Mapping[str, Bounds], candidate: Side, baseline: Side | None, *, is_slice: bool = False
) -> Iterator[Check]:
    for given, bounds in rules.items():
        for name, key in named_metrics(list(candidate.metrics), [given]).items():
            if key:
                yield from _within(name, _mean(key, candidate, baseline, is_slice), bounds)
            elif not is_slice:
                lacking = Figure(what="the mean", problem=why_lacking(candidate, name))
                yield from _within(name, lacking, bounds)


def check_logged_metrics(
    rules: Mapping[str, LoggedMetricRule],
    experiment: ExperimentView,
    baseline: ExperimentView | None,
) -> Iterator[Check]:
    for key, rule in rules.items():
        name, ours = f"experiment_metrics.{key}", _logged(experiment, key)
        yield from _within(name, ours, rule)
        for kind, bound in rule.relative_bounds.items():
            assert baseline
            yield check_change(name, ours, _logged(baseline, key), kind, bound)


def _within(name: str, figure: Figure, bounds: Bounds) -> Iterator[Check]:
    if bounds.min is not None:
        yield check_bound(f"{name}.min", figure, bounds.min, is_minimum=True)
    if bounds.max is not None:
        yield check_bound(f"{name}.max", figure, bounds.max)


def _mean(key: MetricKey, candidate: Side, baseline: Side | None, is_slice: bool) -> Figure:
    scores = candidate.metrics[key]
    counts = describe_counts(scores.counts)
    problem = error_caveat(scores)
    if not problem and baseline and key in baseline.metrics:
        problem = loss_caveat(pair(scores, baseline.metrics[key]))
    if problem or scores.mean is not None:
        return Figure(what=f"the mean ({counts})", value=scores.mean, problem=problem)
    does_not_apply = is_slice and scores.counts.n_skipped == scores.n_items
    return Figure(
        what="the mean",
        problem=f"there is no mean to check: {counts}",
        status_with_problem=CheckStatus.SKIPPED if does_not_apply else CheckStatus.UNAVAILABLE,
    )


def _logged(experiment: ExperimentView, key: str) -> Figure:
    value = experiment.metrics.get(key)
    problem = f"no value was logged for '{key}'" if value is None else None
    return Figure(what="the logged value", value=value, problem=problem)
