"""Whether a rule's condition holds. Plain arithmetic on readings."""

import math
import statistics
from collections.abc import Sequence

from opengrade_app.alerts.metrics import TOTALS, Reading
from opengrade_app.alerts.schemas import Finding, State, Watch
from opengrade_app.stats.intervals import tidy

FEWEST_PAST_WINDOWS, USUAL_PAST_WINDOWS, MOST_PAST_WINDOWS = 3, 24, 48
# Without a floor, a metric that has stood still would fire on the least wobble.
_LEAST_SPREAD = 0.01


def baseline_minutes(watch: Watch) -> int:
    windows = USUAL_PAST_WINDOWS if watch.condition == "anomaly" else 1
    return watch.baseline_minutes or windows * watch.window_minutes


def against_threshold(watch: Watch, current: Reading) -> Finding:
    return _finding(watch, current, _usable(watch, current))


def against_baseline(watch: Watch, current: Reading, before: Reading) -> Finding:
    observed, baseline = _usable(watch, current), _usable(watch, before)
    if baseline is not None and watch.metric in TOTALS:
        baseline *= watch.window_minutes / baseline_minutes(watch)
    # A silence that has lasted through the baseline too is no recovery.
    if observed is None or baseline is None or not (current.samples or before.samples):
        return _finding(watch, current, None, baseline)
    return _finding(watch, current, _in_units(observed - baseline, abs(baseline)), baseline)


def usable_past(watch: Watch, windows: Sequence[Reading]) -> list[float]:
    """A project with no traffic at all yet has no usual level."""
    if not any(window.samples for window in windows):
        return []
    return [value for window in windows if (value := _usable(watch, window)) is not None]


def against_past(watch: Watch, current: Reading, past: Sequence[float]) -> Finding:
    observed = _usable(watch, current)
    if observed is None or len(past) < FEWEST_PAST_WINDOWS:
        return _finding(watch, current, None)
    mean = statistics.fmean(past)
    spread = max(statistics.stdev(past), _LEAST_SPREAD * abs(mean))
    return _finding(watch, current, _in_units(observed - mean, spread), mean)


def _usable(watch: Watch, reading: Reading) -> float | None:
    return reading.value if reading.samples >= watch.min_samples else None


def _in_units(difference: float, unit: float) -> float:
    """Any move from a steady zero is past every threshold."""
    if unit:
        return difference / unit
    return math.copysign(math.inf, difference) if difference else 0.0


def _finding(
    watch: Watch, current: Reading, value: float | None, baseline: float | None = None
) -> Finding:
    state = State.NO_DATA
    if value is not None:
        value = tidy(value)
        breached = {
            "gt": value > watch.threshold,
            "lt": value < watch.threshold,
            "abs": abs(value) > watch.threshold,
        }
        state = State.FIRING if breached[watch.operator] else State.OK
    return Finding(
        state=state,
        value=value if value is not None and math.isfinite(value) else None,
        observed=current.value,
        baseline=baseline and tidy(baseline),
        samples=current.samples,
    )
