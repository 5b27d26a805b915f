"""P-values adjusted for the number of tests made together."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np


class Correction(StrEnum):
    NONE = "none"
    BONFERRONI = "bonferroni"
    HOLM = "holm"
    BENJAMINI_HOCHBERG = "benjamini_hochberg"


def adjust(p_values: Sequence[float], correction: Correction) -> list[float]:
    """The adjusted p-values, in the order given."""
    count = len(p_values)
    order = np.argsort(p_values)
    ascending = np.asarray(p_values, dtype=np.float64)[order]
    ranks = np.arange(1, count + 1)
    match correction:
        case Correction.NONE:
            adjusted = ascending
        case Correction.BONFERRONI:
            adjusted = ascending * count
        case Correction.HOLM:
            adjusted = np.maximum.accumulate(ascending * ranks[::-1])
        case Correction.BENJAMINI_HOCHBERG:
            adjusted = np.minimum.accumulate((ascending * (count / ranks))[::-1])[::-1]
    return np.minimum(adjusted, 1)[np.argsort(order)].tolist()
