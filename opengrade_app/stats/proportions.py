"""Pass rates, and the difference between two pass rates on the same items."""

import math
from dataclasses import dataclass

from scipy.special import betainc

from opengrade_app.stats.intervals import CONFIDENCE, Interval, critical_z


@dataclass(frozen=True, slots=True, kw_only=True)
class PairedCounts:
    """How many items pass on both sides, on one only, and on neither."""

    both: int
    first_only: int
    second_only: int
    neither: int

    @property
    def n(self) -> int:
        return self.both + self.first_only + self.second_only + self.neither


def wilson(successes: float, n: float, *, confidence: float = CONFIDENCE) -> Interval | None:
    """Wilson's score interval, without continuity correction. `n` may be an effective size."""
    if n <= 0:
        return None
    z = critical_z(confidence)
    centre = (successes + z * z / 2) / (n + z * z)
    reach = z * math.sqrt(successes * (n - successes) / n + z * z / 4) / (n + z * z)
    return Interval(
        low=centre - reach if successes > 0 else 0.0,
        high=centre + reach if successes < n else 1.0,
    )


def newcombe(counts: PairedCounts, *, confidence: float = CONFIDENCE) -> Interval | None:
    """The interval for the first pass rate less the second: Newcombe (1998), method 10."""
    first_passes, second_passes = counts.both + counts.first_only, counts.both + counts.second_only
    first, second = (first_passes, counts.n), (second_passes, counts.n)
    return rate_difference(first, second, phi=_corrected_phi(counts), confidence=confidence)


def rate_difference(
    first: tuple[int, int],
    second: tuple[int, int],
    *,
    phi: float = 0,
    confidence: float = CONFIDENCE,
) -> Interval | None:
    """Newcombe's hybrid score interval, from each side's successes and n.

    `phi` is the correlation of the two sides, which is 0 for separate samples.
    """
    one, other = wilson(*first, confidence=confidence), wilson(*second, confidence=confidence)
    if one is None or other is None:
        return None

    def reach(a: float, b: float) -> float:
        return math.sqrt(max(a * a - 2 * phi * a * b + b * b, 0))

    first_rate, second_rate = first[0] / first[1], second[0] / second[1]
    delta = first_rate - second_rate
    return Interval(
        low=max(delta - reach(first_rate - one.low, other.high - second_rate), -1.0),
        high=min(delta + reach(one.high - first_rate, second_rate - other.low), 1.0),
    )


def mcnemar(first_only: int, second_only: int) -> float:
    """The exact two-sided p-value, from the items on which the two sides disagree."""
    fewer, more = sorted((first_only, second_only))
    if more - fewer <= 1:
        return 1.0
    # The binomial tail as an incomplete beta function, which keeps its digits however small it is.
    return 2 * float(betainc(more, fewer + 1, 0.5))


def _corrected_phi(counts: PairedCounts) -> float:
    """The correlation of the two sides. Without the correction, ties alone give a width of 0."""
    e, f, g, h = counts.both, counts.first_only, counts.second_only, counts.neither
    margins = (e + f) * (g + h) * (e + g) * (f + h)
    if margins == 0:
        return 0.0
    agreement = e * h - f * g
    if agreement > 0:
        agreement = max(agreement - counts.n / 2, 0)
    return agreement / math.sqrt(margins)
