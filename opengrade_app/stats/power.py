"""What a number of items can detect, and what it can rule out."""

import math
from dataclasses import dataclass

from opengrade_app.stats.intervals import CONFIDENCE, Floats, critical_z

# z(0.975) + z(0.8): a two-sided test at 5% that finds a real drop four times in five.
_Z_SQUARED = 2.8016**2


@dataclass(frozen=True, slots=True, kw_only=True)
class Noise:
    """The variance of paired differences that their mean does not explain, on a scale of 0 to 1."""

    variance: float
    # The width of the scores' own scale.
    span: float = 1.0


def measure_noise(differences: Floats, *, span: float = 1.0) -> Noise | None:
    if len(differences) < 2:
        return None
    values = differences / span
    shift = abs(float(values.mean()))
    return Noise(variance=max(float(values.var(ddof=1)) - shift * (1 - shift), 0.0), span=span)


def min_detectable_delta(noise: Noise, n: int) -> float:
    """The drop d that solves n·d² = Z²·(variance + d·(1 - d)).

    The last term assumes the drop that is hardest to see: a few items that lose everything. It is
    why a set of ties does not claim to detect any drop at all.
    """
    size = n + _Z_SQUARED
    root = math.sqrt(_Z_SQUARED**2 + 4 * size * _Z_SQUARED * noise.variance)
    return noise.span * (_Z_SQUARED + root) / (2 * size)


def items_needed(noise: Noise, drop: float) -> int | None:
    """The fewest items whose `min_detectable_delta` is at most `drop`."""
    share = drop / noise.span
    if share < 1e-9:
        return None
    return max(math.ceil(_Z_SQUARED * (noise.variance / share / share + 1 / share - 1)), 1)


def non_inferiority_bound(
    gain: float, lowest_gain: float, n: int, *, confidence: float = CONFIDENCE
) -> float:
    """The worst change that n items scored from 0 to 1 leave possible.

    `lowest_gain` is the lower end of the interval, which knows nothing of a rare, large loss that
    the sample missed. Wilson's bound on the share of such items covers that.
    """
    z_squared = critical_z(confidence) ** 2
    return min(lowest_gain, gain - z_squared / (n + z_squared))
