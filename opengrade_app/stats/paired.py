"""The one test of a candidate's scores against a baseline's on the same items."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from opengrade_app.stats import means, power
from opengrade_app.stats.intervals import CONFIDENCE, Floats, Interval, tidy
from opengrade_app.stats.proportions import PairedCounts, mcnemar, newcombe

MIN_PAIRS = 5
TRIVIAL_DELTA = 0.01


class Method(StrEnum):
    NEWCOMBE = "newcombe"
    BOOTSTRAP = "bootstrap"


@dataclass(frozen=True, slots=True, kw_only=True)
class PairedTest:
    """`delta` and `interval` are the candidate less the baseline, whichever way is better."""

    n: int
    delta: float
    interval: Interval
    p_value: float
    method: Method
    noise: power.Noise
    # The lowest gain that the data leave possible. Negative is worse, for any direction.
    non_inferiority_bound: float
    confidence: float

    @property
    def min_detectable_delta(self) -> float:
        return power.min_detectable_delta(self.noise, self.n)

    def items_needed(self, drop: float) -> int | None:
        needed = power.items_needed(self.noise, drop)
        return needed and max(needed, MIN_PAIRS)

    @property
    def excludes_zero(self) -> bool:
        return self.interval.low > 0 or self.interval.high < 0

    def shows_difference(self, adjusted_p_value: float | None = None) -> bool:
        """The interval decides or, where a correction is in force, the adjusted p-value."""
        if abs(self.delta) < TRIVIAL_DELTA:
            return False
        if adjusted_p_value is None:
            return self.excludes_zero
        return adjusted_p_value <= tidy(1 - self.confidence)


def differences_between(candidate: Floats, baseline: Floats) -> Floats:
    """Candidate less baseline, where scores that differ only by float noise are a tie."""
    return np.where(np.isclose(candidate, baseline, rtol=1e-13, atol=0), 0.0, candidate - baseline)


def mean_of(values: Floats) -> float | None:
    """The same mean for the same values in any order."""
    if not len(values):
        return None
    scale = float(np.abs(values).max())
    mean = math.fsum(values.tolist()) / len(values)
    return tidy(mean) if abs(mean) > scale * 1e-14 else 0.0


def compare_pairs(
    candidate: Floats,
    baseline: Floats,
    *,
    repeated: bool = False,
    higher_is_better: bool = True,
    confidence: float = CONFIDENCE,
) -> PairedTest | None:
    """Test one score an item, in the same order on both sides. None with too few pairs.

    `repeated` says that some scores are means over repeats, and so are no single pass or fail.
    """
    n = len(candidate)
    if n < MIN_PAIRS:
        return None
    differences = np.sort(differences_between(candidate, baseline))
    scores = np.concatenate([candidate, baseline])
    if not repeated and ((scores == 0) | (scores == 1)).all():
        cells = np.bincount((2 * candidate + baseline).astype(np.intp), minlength=4).tolist()
        counts = PairedCounts(
            neither=cells[0], second_only=cells[1], first_only=cells[2], both=cells[3]
        )
        method, interval = Method.NEWCOMBE, newcombe(counts, confidence=confidence)
        p_value = mcnemar(counts.first_only, counts.second_only)
    else:
        method, interval = Method.BOOTSTRAP, means.bootstrap(differences, confidence=confidence)
        p_value = means.paired_t(differences)
    lowest, highest = float(scores.min()), float(scores.max())
    noise = power.measure_noise(differences, span=max(highest - lowest, 1.0))
    delta = mean_of(differences)
    assert delta is not None and interval and p_value is not None and noise

    gain, gains = (delta, interval) if higher_is_better else (-delta, interval.mirrored())
    bound = gains.low
    if lowest >= 0 and highest <= 1:
        bound = power.non_inferiority_bound(gain, gains.low, n, confidence=confidence)
    return PairedTest(
        n=n,
        delta=delta,
        interval=interval,
        p_value=p_value,
        method=method,
        noise=noise,
        non_inferiority_bound=bound,
        confidence=confidence,
    )
