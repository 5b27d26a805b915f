"""One metric's comparison, as figures and in words."""

import numpy as np

from opengrade_app.comparison.coverage import paired_caveat
from opengrade_app.comparison.pairs import Pairs
from opengrade_app.comparison.schemas import (
    Change,
    Difference,
    ItemsNeeded,
    MetricComparison,
    Status,
)
from opengrade_app.comparison.wording import (
    amount,
    counted,
    describe_counts,
    interval,
    sentence,
    signed,
)
from opengrade_app.stats.intervals import tidy
from opengrade_app.stats.paired import MIN_PAIRS, TRIVIAL_DELTA, PairedTest

# As shares of the scores' scale.
_DROPS_WORTH_DETECTING = (0.1, 0.05, 0.02, 0.01)


def compare_metric(pairs: Pairs, *, adjusted_p_value: float | None = None) -> MetricComparison:
    candidate, baseline = pairs.candidate, pairs.baseline
    difference = _difference(pairs, adjusted_p_value)
    are_pass_rates = candidate.higher_is_better and all(
        np.array_equal(side.values, side.pass_shares, equal_nan=True)
        for side in (candidate, baseline)
    )
    changed = {change: int(items.sum()) for change, items in pairs.changes.items()}
    caveat = paired_caveat(pairs) if pairs.is_comparable else None
    finding = sentence(describe(pairs, adjusted_p_value))
    return MetricComparison(
        **dict(difference),
        evaluator_id=candidate.run.evaluator_id,
        evaluator_name=candidate.run.evaluator_name,
        metric=candidate.metric,
        name=candidate.name,
        direction=candidate.direction,
        candidate_counts=candidate.counts,
        baseline_counts=baseline.counts,
        n_fixed=changed[Change.FIXED],
        n_broken=changed[Change.BROKEN],
        n_better=changed[Change.BETTER],
        n_worse=changed[Change.WORSE],
        n_tied=changed[Change.TIED],
        pass_rate=difference if are_pass_rates else _difference(pairs.as_pass_rates()),
        items_needed=_items_needed(pairs.test) if pairs.test else [],
        caveat=caveat,
        sentence=f"{sentence(caveat)} {finding}" if caveat and pairs.test else finding,
    )


def describe(pairs: Pairs, adjusted_p_value: float | None = None) -> str:
    """What the pairs show, as a clause."""
    test, status = pairs.test, pairs.status(adjusted_p_value)
    if test is None:
        return why_untested(pairs)
    doubt = interval(test.interval.low, test.interval.high, test.confidence)
    figures = f"{signed(test.delta)}, {doubt}"
    if adjusted_p_value is not None:
        figures += f", adjusted p = {adjusted_p_value:.2g}"
    items = counted(test.n, "paired item")
    if status != Status.UNCHANGED:
        return f"{'better' if status == Status.IMPROVED else 'worse'} on {items} ({figures})"
    if test.excludes_zero and abs(test.delta) < TRIVIAL_DELTA:
        return f"a difference under {TRIVIAL_DELTA}, too small to count, on {items} ({figures})"
    return (
        f"no clear difference ({figures}); {items} could detect "
        f"a {worsening(pairs)} of {amount(test.min_detectable_delta, digits=2)}"
    )


def why_untested(pairs: Pairs) -> str:
    if not pairs.is_comparable:
        ours, theirs = pairs.candidate.run, pairs.baseline.run
        if ours.evaluator_id == theirs.evaluator_id:
            models = [run.metadata.get("model", "no model") for run in (ours, theirs)]
            return (
                f"the candidate was judged by {models[0]} and the baseline by {models[1]}; "
                "score both with the same model"
            )
        return (
            f"the candidate was scored by version {ours.evaluator_version} of the evaluator and "
            f"the baseline by version {theirs.evaluator_version}; score both with the same one"
        )
    for role, side in (("candidate", pairs.candidate), ("baseline", pairs.baseline)):
        if side.mean is None:
            return f"the {role} has no scores ({describe_counts(side.counts)})"
    return f"only {counted(pairs.n, 'item')} scored on both sides, and a test needs {MIN_PAIRS}"


def worsening(pairs: Pairs) -> str:
    return "drop" if pairs.candidate.higher_is_better else "rise"


def _difference(pairs: Pairs, adjusted_p_value: float | None = None) -> Difference:
    candidate, baseline, test = pairs.candidate.mean, pairs.baseline.mean, pairs.test
    delta = None
    if candidate is not None and baseline is not None and pairs.is_comparable:
        same_items = pairs.n == pairs.candidate.counts.n_scored == pairs.baseline.counts.n_scored
        delta = pairs.delta if same_items else tidy(candidate - baseline)
    return Difference(
        candidate=candidate,
        baseline=baseline,
        delta=delta,
        paired_delta=pairs.delta,
        n_paired=pairs.n,
        status=pairs.status(adjusted_p_value),
        ci_low=test and test.interval.low,
        ci_high=test and test.interval.high,
        p_value=test and test.p_value,
        method=test and test.method,
        min_detectable_delta=test and test.min_detectable_delta,
    )


def _items_needed(test: PairedTest) -> list[ItemsNeeded]:
    drops = [float(f"{share * test.noise.span:.2g}") for share in _DROPS_WORTH_DETECTING]
    return [
        ItemsNeeded(drop=drop, n_items=needed)
        for drop in drops
        if (needed := test.items_needed(drop)) and needed > test.n
    ]
