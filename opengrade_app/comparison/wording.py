"""Numbers as comparisons and gates write them in sentences."""

from collections.abc import Sequence

import numpy as np

from opengrade_app.comparison.schemas import Counts

_NAMES_LISTED = 3


def amount(number: float, *, digits: int = 3) -> str:
    if number and not 1e-6 <= abs(number) < 1e15:
        return f"{number:.{digits}g}"
    if abs(number) >= 10**digits:
        return f"{number:,.0f}"
    return np.format_float_positional(number + 0.0, digits, fractional=False, trim="-")


def signed(number: float, *, digits: int = 3) -> str:
    return f"{'+' if number > 0 else ''}{amount(number, digits=digits)}"


def beside(number: float, bound: float) -> tuple[str, str]:
    """A number and its bound, with enough digits to show on which side of it the number lies."""
    digits = next((n for n in range(3, 12) if _rounds_to_same_side(number, bound, n)), 12)
    return amount(number, digits=digits), amount(bound, digits=12)


def interval(low: float, high: float, confidence: float) -> str:
    return f"{confidence * 100:.4g}% interval {signed(low)} to {signed(high)}"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listing(names: Sequence[str]) -> str:
    shown = list(names)
    if len(shown) > _NAMES_LISTED + 1:
        shown[_NAMES_LISTED:] = [f"{len(names) - _NAMES_LISTED} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def describe_counts(counts: Counts) -> str:
    parts = [f"{counts.n_scored:,} of {counts.n_items:,} scored"]
    if counts.n_error:
        parts.append(counted(counts.n_error, "error"))
    if counts.n_skipped:
        parts.append(f"{counts.n_skipped:,} skipped")
    return ", ".join(parts)


def _rounds_to_same_side(number: float, bound: float, digits: int) -> bool:
    rounded = float(amount(number, digits=digits).replace(",", ""))
    return np.sign(rounded - bound) == np.sign(number - bound)
