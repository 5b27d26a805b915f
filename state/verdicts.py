"""A comparison as its page and the overview show it: a verdict, and a row for each metric."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from opengrade_app.comparison.schemas import Comparison, Counts, MetricComparison, Outcome, Status
from opengrade_app.comparison.wording import amount
from opengrade_app.evaluators.verdict import Direction
from opengrade_app.experiments.schemas import AliasTarget, ExperimentView
from opengrade_app.stats.paired import Method
from state import charts, figures, links
from state.charts import Interval
from state.parts import Badge

_OUTCOMES = {
    Outcome.WORSE: Badge(label="Worse", tone="bad"),
    Outcome.BETTER: Badge(label="Better", tone="good"),
    Outcome.MIXED: Badge(label="Mixed", tone="warning"),
    Outcome.NO_CLEAR_DIFFERENCE: Badge(label="No clear difference"),
    Outcome.INCONCLUSIVE: Badge(label="Inconclusive", tone="warning"),
}
_STATUSES = {
    Status.REGRESSION: _OUTCOMES[Outcome.WORSE],
    Status.IMPROVED: _OUTCOMES[Outcome.BETTER],
    Status.UNCHANGED: _OUTCOMES[Outcome.NO_CLEAR_DIFFERENCE],
    Status.UNAVAILABLE: Badge(label="No scores", tone="warning"),
    Status.CONFIG_MISMATCH: Badge(label="Scored differently", tone="warning"),
    Status.INSUFFICIENT_N: Badge(label="Too few items", tone="warning"),
}
_TESTS = {
    Method.NEWCOMBE: "Newcombe's interval and the exact McNemar test",
    Method.BOOTSTRAP: "Paired bootstrap interval and the paired t test",
}


@dataclass(frozen=True, kw_only=True)
class Figure:
    value: str
    note: str = ""
    warning: str = ""


@dataclass(frozen=True, kw_only=True)
class MetricRow:
    name: str
    note: str
    href: str
    direction: str
    baseline: Figure
    candidate: Figure
    difference: Figure
    has_interval: bool
    interval: Interval
    axis: list[str]
    """Empty where the next row has the same scale."""
    result: Badge
    p_value: str
    test: str
    detectable: str
    sentence: str
    fixed: str
    fixed_href: str
    broken: str
    broken_href: str


@dataclass(frozen=True, kw_only=True)
class Verdict:
    outcome: Badge = field(default_factory=Badge)
    sentence: str = ""
    rows: list[MetricRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Line(NamedTuple):
    """A row of an interval plot. `query` leads to its items on the comparison's page."""

    name: str
    metric: MetricComparison
    query: Mapping[str, object]
    note: str = ""


def verdict_of(comparison: Comparison, home: str) -> Verdict:
    pair = {"baseline": comparison.baseline_experiment_id, "candidate": comparison.experiment_id}
    lines = [Line(metric.name, metric, pair) for metric in comparison.metrics]
    notes = [f"{m.name}: {m.sentence}" for m in comparison.metrics if m.caveat or m.ci_low is None]
    for side, names in (
        ("candidate", comparison.candidate_only),
        ("baseline", comparison.baseline_only),
    ):
        if names:
            notes.append(f"Only the {side} has current scores for {', '.join(names)}.")
    return Verdict(
        outcome=_OUTCOMES[comparison.verdict.outcome],
        sentence=comparison.verdict.sentence,
        rows=plot_rows(lines, home),
        notes=[*notes, *borderline(lines)],
    )


def plot_rows(lines: Sequence[Line], home: str) -> list[MetricRow]:
    lines = sorted(lines, key=lambda line: (line.metric.ci_low is None, not _is_share(line.metric)))
    reaches = _reaches([line.metric for line in lines])
    return [
        _row(line, reach, home, ends_scale=reach != following)
        for line, reach, following in zip(lines, reaches, [*reaches[1:], None], strict=False)
    ]


def borderline(lines: Sequence[Line]) -> list[str]:
    """A note for each row whose result seems to contradict the p-value beside it."""
    return [
        f"{line.name}: The interval leaves out zero, which decides the result, but the test "
        f"gives {figures.p_value(p_value)}. Confirm it on more items."
        for line in lines
        if line.metric.status in (Status.REGRESSION, Status.IMPROVED)
        and (p_value := line.metric.p_value or 0) > 0.05
    ]


def title_of(experiment: ExperimentView | AliasTarget) -> str:
    name, version = experiment.name, experiment.version
    return f"{name} {version}" if version and version not in name else name


def _is_share(metric: MetricComparison) -> bool:
    """Runs from 0 to 1. A cost in dollars does too, but would vanish on such an axis."""
    means = [metric.baseline or 0, metric.candidate or 0]
    return min(means) >= 0 and 0.02 <= max(means) <= 1


def _reaches(metrics: Sequence[MetricComparison]) -> list[float | None]:
    """How far each row's axis runs. Shares have one in common, so their rows compare by eye."""

    def scale(metric: MetricComparison) -> str | None:
        return None if _is_share(metric) else metric.name

    widest: dict[str | None, float] = defaultdict(float)
    for m in metrics:
        widest[scale(m)] = max(widest[scale(m)], abs(m.ci_low or 0), abs(m.ci_high or 0))
    return [None if m.ci_low is None else charts.round_up(widest[scale(m)]) for m in metrics]


def _row(line: Line, reach: float | None, home: str, *, ends_scale: bool) -> MetricRow:
    metric = line.metric

    def items(change: str = "") -> str:
        return f"{links.comparison(home, **line.query, metric=metric.name, change=change)}#items"

    low, delta, high = metric.ci_low, metric.paired_delta, metric.ci_high
    interval, bounds = Interval(), ""
    if reach and low is not None and delta is not None and high is not None:
        interval = charts.interval(low, delta, high, reach=reach)
        bounds = figures.score_range(low, high)
    detectable = metric.min_detectable_delta if metric.status == Status.UNCHANGED else None
    # Missing scores can fake a gain or hide a loss, so only bad news stands in spite of them.
    is_doubtful = metric.caveat and metric.status in (Status.IMPROVED, Status.UNCHANGED)
    is_paired = delta is not None
    return MetricRow(
        name=line.name,
        note=line.note,
        href=items(),
        direction="Lower is better" if metric.direction == Direction.LOWER else "",
        baseline=_side(metric.baseline, metric.baseline_counts, metric.method),
        candidate=_side(metric.candidate, metric.candidate_counts, metric.method),
        difference=Figure(value=figures.score(delta, signed=True), note=bounds),
        has_interval=bool(bounds),
        interval=interval,
        axis=[f"−{reach:,.6g}", "0", f"+{reach:,.6g}"] if reach and ends_scale else [],
        result=_OUTCOMES[Outcome.INCONCLUSIVE] if is_doubtful else _STATUSES[metric.status],
        p_value="" if metric.p_value is None else figures.p_value(metric.p_value),
        test=f"{_TESTS[metric.method]}, on {metric.n_paired:,} paired items"
        if metric.method
        else "",
        detectable=f"could detect {amount(detectable, digits=2)}" if detectable else "",
        sentence=metric.sentence,
        fixed=f"{metric.n_fixed:,} fixed" if is_paired else "",
        fixed_href=items("fixed") if metric.n_fixed else "",
        broken=f"{metric.n_broken:,} broken" if is_paired else "",
        broken_href=items("broken") if metric.n_broken else "",
    )


def _side(mean: float | None, counts: Counts, method: Method | None) -> Figure:
    ones = (mean or 0) * counts.n_scored
    is_count = method == Method.NEWCOMBE and math.isclose(ones, round(ones), abs_tol=1e-3)
    return Figure(
        value=figures.score(mean),
        note=f"{round(ones):,} of {counts.n_scored:,}" if is_count else f"n = {counts.n_scored:,}",
        warning=figures.counted(counts.n_error, "error") if counts.n_error else "",
    )
