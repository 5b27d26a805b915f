"""Whether enough items have a score for a result to be trusted.

Graders tend to fail on the hardest items, so what is left flatters the application.
"""

import numpy as np

from opengrade_app.comparison.pairs import Pairs
from opengrade_app.comparison.scores import MetricScores
from opengrade_app.comparison.wording import counted, describe_counts
from opengrade_app.stats.intervals import tidy

MOST_MISSING = 0.05


def too_many_missing(missing: float, n: int) -> bool:
    return tidy(missing) > tidy(MOST_MISSING * n)


def error_caveat(scores: MetricScores) -> str | None:
    """Skipped items do not dilute the errors, and each repeat that is an error counts its share."""
    counts = scores.counts
    applicable = len(scores.item_ids) - counts.n_skipped
    if too_many_missing(float(scores.error_shares.sum()), applicable):
        what = "repeats" if (scores.n_repeats > 1).any() else "items"
        return f"{describe_counts(counts)}: the grader failed on over {MOST_MISSING:.0%} of {what}"
    unvalued = applicable - counts.n_scored - counts.n_error
    if too_many_missing(unvalued, applicable):
        return f"{describe_counts(counts)}: {unvalued} have a label but no value"
    return None


def loss_caveat(pairs: Pairs) -> str | None:
    ours, theirs = pairs.values
    lost, expected = int((np.isnan(ours) & ~np.isnan(theirs)).sum()), pairs.baseline.counts.n_scored
    if not too_many_missing(lost, expected):
        return None
    return f"no score for {lost:,} of the {counted(expected, 'item')} that the baseline scored"


def paired_caveat(pairs: Pairs) -> str | None:
    in_baseline = error_caveat(pairs.baseline)
    return (
        error_caveat(pairs.candidate)
        or loss_caveat(pairs)
        or (in_baseline and f"in the baseline, {in_baseline}")
    )
