"""A whole comparison in one sentence, which claims no more than the data show."""

from collections.abc import Sequence

from opengrade_app.comparison.schemas import MetricComparison, Outcome, Status, Verdict
from opengrade_app.comparison.wording import amount, interval, listing, sentence, signed
from opengrade_app.evaluators.verdict import Direction
from opengrade_app.stats.intervals import CONFIDENCE
from opengrade_app.stats.paired import MIN_PAIRS, TRIVIAL_DELTA

Metrics = Sequence[MetricComparison]

_WHY_NOT = {
    Status.CONFIG_MISMATCH: "scored by different evaluator versions or models",
    Status.INSUFFICIENT_N: f"under {MIN_PAIRS} paired items",
    Status.UNAVAILABLE: "no scores on one side",
}


def give_verdict(metrics: Metrics, *, baseline_only: Sequence[str] = ()) -> Verdict:
    # A metric that skipped every item on both sides does not apply to this dataset.
    metrics = [metric for metric in metrics if not _never_applied(metric)]
    if not metrics:
        return Verdict(
            outcome=Outcome.INCONCLUSIVE,
            sentence="Nothing can be compared: no metric has current scores in both experiments.",
        )
    # Missing scores can hide a loss or fake a gain, so only bad news is told in spite of them.
    worse = [metric for metric in metrics if metric.status == Status.REGRESSION]
    trusted = [metric for metric in metrics if not metric.caveat]
    better = [metric for metric in trusted if metric.status == Status.IMPROVED]
    level = [metric for metric in trusted if metric.status == Status.UNCHANGED]
    judged = {metric.name for metric in (*worse, *better, *level)}
    unjudged = {m.name: m.caveat or _WHY_NOT[m.status] for m in metrics if m.name not in judged}
    unjudged |= dict.fromkeys(baseline_only, "the candidate has no current scores")

    moves = [
        f"{way} on {_moved(each)}" for way, each in (("worse", worse), ("better", better)) if each
    ]
    clauses = [f"the candidate is {', but '.join(moves)}"] if moves else []
    clauses += _level_clauses(level)
    if unjudged:
        reasons = set(unjudged.values())
        because = f" ({reasons.pop()})" if len(reasons) == 1 else ""
        clauses.append(f"there is no verdict on {listing(list(unjudged))}{because}")
    return Verdict(
        outcome=_outcome(bool(worse), bool(better), bool(unjudged)),
        sentence=sentence("; ".join(clauses)),
    )


def _never_applied(metric: MetricComparison) -> bool:
    sides = (metric.candidate_counts, metric.baseline_counts)
    return not any(counts.n_scored or counts.n_error for counts in sides)


def _outcome(worse: bool, better: bool, unjudged: bool) -> Outcome:
    if worse:
        return Outcome.MIXED if better else Outcome.WORSE
    if unjudged:
        return Outcome.INCONCLUSIVE
    return Outcome.BETTER if better else Outcome.NO_CLEAR_DIFFERENCE


def _moved(metrics: Metrics) -> str:
    def with_figures(metric: MetricComparison) -> str:
        delta, low, high = metric.paired_delta, metric.ci_low, metric.ci_high
        assert delta is not None and low is not None and high is not None
        doubt = f", {interval(low, high, CONFIDENCE)}" if len(metrics) == 1 else ""
        return f"{metric.name} ({signed(delta)}{doubt})"

    return listing([with_figures(metric) for metric in metrics])


def _level_clauses(metrics: Metrics) -> list[str]:
    slight = [metric.name for metric in metrics if (metric.ci_low or 0) * (metric.ci_high or 0) > 0]
    unclear = [metric for metric in metrics if metric.name not in slight]
    clauses = []
    if unclear:
        # The largest is the one that holds for all of them.
        detectable = max(metric.min_detectable_delta or 0 for metric in unclear)
        change = "drop" if all(m.direction == Direction.HIGHER for m in unclear) else "change"
        clauses.append(
            f"there is no clear difference on {listing([metric.name for metric in unclear])}, "
            f"where a {change} of {amount(detectable, digits=2)} could have been detected"
        )
    if slight:
        clauses.append(f"the difference on {listing(slight)} is under {TRIVIAL_DELTA}")
    return clauses
