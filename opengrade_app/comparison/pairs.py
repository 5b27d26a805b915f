"""One metric's scores on two sides, item against item."""

import functools
import uuid
from dataclasses import dataclass, replace

import numpy as np

from opengrade_app.comparison.schemas import Change, Status
from opengrade_app.comparison.scores import Mask, MetricScores, Rows
from opengrade_app.stats.intervals import CONFIDENCE, Floats
from opengrade_app.stats.paired import (
    TRIVIAL_DELTA,
    PairedTest,
    compare_pairs,
    differences_between,
    mean_of,
)

ABSENT = -1


@dataclass(frozen=True, kw_only=True)
class Pairs:
    """Every array here has an entry for each item with a result on either side."""

    candidate: MetricScores
    baseline: MetricScores
    # The item's row on that side, or ABSENT.
    candidate_rows: Rows
    baseline_rows: Rows
    confidence: float

    @property
    def is_comparable(self) -> bool:
        ours, theirs = self.candidate.run, self.baseline.run
        return (ours.evaluator_id, ours.config_hash) == (theirs.evaluator_id, theirs.config_hash)

    @functools.cached_property
    def values(self) -> tuple[Floats, Floats]:
        return self._aligned(self.candidate.values, self.baseline.values)

    @functools.cached_property
    def pass_shares(self) -> tuple[Floats, Floats]:
        return self._aligned(self.candidate.pass_shares, self.baseline.pass_shares)

    @functools.cached_property
    def differences(self) -> Floats:
        """Candidate less baseline; NaN for an item that is no pair."""
        differences = differences_between(*self.values)
        return differences if self.is_comparable else np.full_like(differences, np.nan)

    @functools.cached_property
    def paired(self) -> Mask:
        return ~np.isnan(self.differences)

    @property
    def n(self) -> int:
        return int(self.paired.sum())

    @functools.cached_property
    def delta(self) -> float | None:
        return mean_of(self.differences[self.paired])

    @property
    def sign(self) -> int:
        """Turns a delta into a gain, which is positive when the candidate is better."""
        return 1 if self.candidate.higher_is_better else -1

    @functools.cached_property
    def test(self) -> PairedTest | None:
        repeats = self._aligned(self.candidate.n_repeats, self.baseline.n_repeats)
        return compare_pairs(
            *(values[self.paired] for values in self.values),
            repeated=any((counts[self.paired] > 1).any() for counts in repeats),
            higher_is_better=self.candidate.higher_is_better,
            confidence=self.confidence,
        )

    def status(self, adjusted_p_value: float | None = None) -> Status:
        if not self.is_comparable:
            return Status.CONFIG_MISMATCH
        if self.candidate.mean is None or self.baseline.mean is None:
            return Status.UNAVAILABLE
        if self.test is None:
            return Status.INSUFFICIENT_N
        if not self.test.shows_difference(adjusted_p_value):
            return Status.UNCHANGED
        return Status.IMPROVED if self.test.delta * self.sign > 0 else Status.REGRESSION

    @functools.cached_property
    def changes(self) -> dict[Change, Mask]:
        """Which items changed in which way. A flipped verdict counts however small the delta."""
        ours, theirs = self.pass_shares
        fixed = (ours > 0.5) & (theirs <= 0.5) & self.is_comparable
        broken = (ours <= 0.5) & (theirs > 0.5) & self.is_comparable
        gains = (self.differences * self.sign).round(12)
        better = fixed | ((gains >= TRIVIAL_DELTA) & ~broken)
        worse = broken | ((gains <= -TRIVIAL_DELTA) & ~fixed)
        return {
            Change.FIXED: fixed,
            Change.BROKEN: broken,
            Change.BETTER: better,
            Change.WORSE: worse,
            Change.CHANGED: better | worse,
            Change.TIED: self.paired & ~better & ~worse,
            Change.UNPAIRED: ~self.paired & ~better & ~worse,
        }

    def item_id(self, entry: int) -> uuid.UUID:
        """The candidate's id for the item or, where it has no result, the baseline's."""
        if (row := self.candidate_rows[entry]) != ABSENT:
            return self.candidate.item_ids.item(row)
        return self.baseline.item_ids.item(self.baseline_rows[entry])

    def as_pass_rates(self) -> "Pairs":
        return replace(
            self, candidate=self.candidate.as_pass_rates(), baseline=self.baseline.as_pass_rates()
        )

    def _aligned(self, ours: Floats, theirs: Floats) -> tuple[Floats, Floats]:
        # ABSENT indexes the NaN that is put at the end.
        return (
            np.append(ours, np.nan)[self.candidate_rows],
            np.append(theirs, np.nan)[self.baseline_rows],
        )


def pair(
    candidate: MetricScores, baseline: MetricScores, *, confidence: float = CONFIDENCE
) -> Pairs:
    """Match items of equal content, whichever dataset version each side ran on."""
    if candidate.from_labels != baseline.from_labels:
        candidate, baseline = candidate.as_pass_rates(), baseline.as_pass_rates()
    unmatched = {key: row for row, key in enumerate(baseline.pairing_keys)}
    matches = [unmatched.pop(key, ABSENT) for key in candidate.pairing_keys]
    return Pairs(
        candidate=candidate,
        baseline=baseline,
        candidate_rows=np.append(np.arange(len(matches)), np.full(len(unmatched), ABSENT)),
        baseline_rows=np.array([*matches, *unmatched.values()], dtype=np.intp),
        confidence=confidence,
    )
