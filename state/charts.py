"""Where the marks of a chart go, in percent of its width or height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

_ROUND_STEPS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)


@dataclass(frozen=True, kw_only=True)
class Bar:
    """One stretch of time. `part` is drawn inside `height`, as errors are inside traffic."""

    start: str
    height: float
    part: float
    caption: str
    href: str


@dataclass(frozen=True, kw_only=True)
class BarChart:
    bars: list[Bar] = field(default_factory=list)
    top: str = ""
    ticks: list[str] = field(default_factory=list)
    precision: str = "minute"
    note: str = ""
    """Why there is nothing to draw."""


@dataclass(frozen=True, kw_only=True)
class Interval:
    """An estimate and its interval on an axis with zero in the middle."""

    low: float = 50
    point: float = 50
    high: float = 50


def round_up(value: float) -> float:
    """The end of an axis that has to hold `value`."""
    if value < 1e-300:
        return 1
    unit = 10 ** math.floor(math.log10(value))
    return next((step * unit for step in _ROUND_STEPS if step * unit >= value), value)


def share(value: float | None, whole: float) -> float:
    return round(100 * (value or 0) / whole, 2) if whole else 0


def ends_and_middle(moments: Sequence[str]) -> list[str]:
    return [moments[0], moments[len(moments) // 2], moments[-1]] if len(moments) > 2 else []


def interval(low: float, point: float, high: float, *, reach: float) -> Interval:
    """On an axis from `-reach` to `reach`."""
    low, point, high = (share(reach + value, 2 * reach) for value in (low, point, high))
    return Interval(low=low, point=point, high=high)
