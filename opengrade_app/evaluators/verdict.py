"""Metrics, and the one rule that turns a score into a pass or a fail."""

from dataclasses import dataclass
from enum import StrEnum


class Label(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    ERROR = "ERROR"
    SKIPPED = "SKIPPED"


class Direction(StrEnum):
    """Which way is better."""

    HIGHER = "higher"
    LOWER = "lower"


@dataclass(frozen=True, slots=True)
class Metric:
    """One named score that an evaluator gives."""

    name: str
    direction: Direction = Direction.HIGHER
    threshold: float | None = None


def verdict(metric: Metric, value: float | None, label: Label | None = None) -> Label | None:
    """The label to store for a value and any label that came with it.

    A given PASS cannot outvote the threshold; any other given label stands. With no threshold,
    only 0 fails, or only 0 passes where lower is better. With neither value nor label: None.
    """
    if value is None or (label is not None and label != Label.PASS):
        return label
    higher_is_better = metric.direction == Direction.HIGHER
    if metric.threshold is None:
        passed = label is not None or (value != 0 if higher_is_better else value <= 0)
    else:
        passed = value >= metric.threshold if higher_is_better else value <= metric.threshold
    return Label.PASS if passed else Label.FAIL
