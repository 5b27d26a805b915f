"""The mean of paired differences: its bootstrap interval and its t test."""

import hashlib
import math

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from opengrade_app.stats.intervals import CONFIDENCE, Floats, Interval
from opengrade_app.stats.proportions import mcnemar

RESAMPLES = 2000
_MOST_ITEMS_DRAWN_SINGLY = 1000
_DRAWS_AT_ONCE = 15_000
_BINS = 128


def bootstrap(differences: Floats, *, confidence: float = CONFIDENCE) -> Interval | None:
    """The expanded percentile interval, which keeps its level on few items.

    The seed comes from the differences alone. So the same scores in any order give the same
    interval, and swapping the two sides mirrors it.
    """
    n = len(differences)
    if n < 2:
        return None
    scale = float(np.abs(differences).max()) or 1.0
    # Whole numbers, so that noise in the last digits of a score cannot change the seed.
    steps = np.sort(np.rint(differences / scale * 1e9).astype("<i8"))
    mirrored = -steps[::-1]
    is_mirrored = mirrored.tobytes() < steps.tobytes()
    seed = hashlib.sha256((mirrored if is_mirrored else steps).tobytes()).digest()
    random = np.random.default_rng(int.from_bytes(seed))

    values = np.sort(-differences if is_mirrored else differences) / scale
    resample = _draw_items if n <= _MOST_ITEMS_DRAWN_SINGLY else _draw_bins
    tail = ndtr(-math.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 + confidence) / 2))
    # Rounded, so that a bound of exactly 0 does not land on one side of it.
    low, high = np.quantile(resample(values, random), [tail, 1 - tail]).round(12) * scale + 0.0
    interval = Interval(low=float(low), high=float(high))
    return interval.mirrored() if is_mirrored else interval


def paired_t(differences: Floats) -> float | None:
    """The two-sided p-value for a mean difference of 0."""
    n = len(differences)
    if n < 2:
        return None
    if not differences.any():
        return 1.0
    values = differences / np.abs(differences).max()
    spread = values.std(ddof=1)
    if spread < 1e-12:
        # Equal differences make t infinite. The sign test is exact for them.
        return mcnemar(n, 0)
    return 2 * float(stdtr(n - 1, -abs(values.mean()) * math.sqrt(n) / spread))


def _draw_items(values: Floats, random: np.random.Generator) -> Floats:
    n = len(values)
    # A few resamples at a time stay in the processor's cache, which is several times quicker.
    rows = _DRAWS_AT_ONCE // n
    sizes = (min(rows, RESAMPLES - done) for done in range(0, RESAMPLES, rows))
    batches = (random.integers(n, size=(size, n)) for size in sizes)
    return np.concatenate([values.take(drawn).sum(axis=1) for drawn in batches]) / n


def _draw_bins(values: Floats, random: np.random.Generator) -> Floats:
    """Resampled means of sorted values, at a cost that does not grow with their number.

    Each resample draws how many of its items fall in each narrow bin, which carries the skew and
    the outliers. What varies within the bins adds up to a normal term of known variance.
    """
    n = len(values)
    edges = np.linspace(values[0], values[-1], _BINS, endpoint=False)
    starts = np.unique(np.searchsorted(values, edges))
    sizes = np.diff(starts, append=n)
    means = np.add.reduceat(values, starts) / sizes
    variances = np.add.reduceat((values - means.repeat(sizes)) ** 2, starts) / sizes
    drawn = random.multinomial(n, sizes / n, size=RESAMPLES)
    within = np.sqrt((drawn * variances).sum(axis=1)) * random.standard_normal(RESAMPLES)
    return ((drawn * means).sum(axis=1) + within) / n
