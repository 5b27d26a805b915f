"""What every confidence interval has in common."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# scipy.stats has the same functions, but takes a second to import.
from scipy.special import ndtri

Floats = NDArray[np.float64]

CONFIDENCE = 0.95


@dataclass(frozen=True, slots=True, kw_only=True)
class Interval:
    low: float
    high: float

    def mirrored(self) -> "Interval":
        """The interval of the same difference taken the other way round."""
        # Subtracting from zero, unlike negating, never gives -0.0.
        return Interval(low=0.0 - self.high, high=0.0 - self.low)


def critical_z(confidence: float) -> float:
    return float(ndtri((1 + confidence) / 2))


def tidy(number: float) -> float:
    """Drop the noise of float arithmetic, so that a mean of 0.8 is not below a bound of 0.8."""
    return float(f"{number:.12g}") + 0.0
