"""Where the marks of a chart go, in percent of its width or height."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from opengrade_app.comparison.wording import amount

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


@dataclass(frozen=True, kw_only=True)
class Dot:
    x: float
    y: float
    label: str
    caption: str
    href: str
    is_baseline: bool


@dataclass(frozen=True, kw_only=True)
class DotChart:
    title: str = ""
    dots: list[Dot] = field(default_factory=list)
    line: str = ""
    """The points of an SVG polyline through the dots, if they are in a sequence."""
    x_ticks: list[str] = field(default_factory=list)
    y_ticks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    @classmethod
    def of_scores(cls, scores: Sequence[float]) -> "Scale":
        """From zero, so that a small difference looks small."""
        low, high = min(scores), max(scores)
        top = 1 if 0.02 <= high <= 1 else round_up(high)
        return cls(-round_up(-low) if low < 0 else 0, top)

    def place(self, value: float) -> float:
        return share(value - self.low, self.high - self.low)

    def ticks(self, word: Callable[[float], str] = amount) -> list[str]:
        return [word(value) for value in (self.low, (self.low + self.high) / 2, self.high)]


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
