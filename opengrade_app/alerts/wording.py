"""Rules and their findings, in words."""

from opengrade_app.alerts.conditions import baseline_minutes
from opengrade_app.alerts.metrics import RATES
from opengrade_app.alerts.schemas import AlertMetric, EventKind, Finding, Watch

_NOUNS = {
    AlertMetric.ERROR_RATE: "Error rate",
    AlertMetric.LATENCY_P50: "Median latency",
    AlertMetric.LATENCY_P90: "p90 latency",
    AlertMetric.LATENCY_P99: "p99 latency",
    AlertMetric.TRAFFIC: "Number of traces",
    AlertMetric.COST: "Cost",
    AlertMetric.TOKENS: "Number of tokens",
    AlertMetric.NEEDS_REVIEW: "Number needing review",
    AlertMetric.SCORE_MEAN: "Mean",
    AlertMetric.SCORE_FAIL_RATE: "Fail rate",
    AlertMetric.JUDGE_ERROR_RATE: "Judge error rate",
}
_OPERATORS = {"gt": "above ", "lt": "below ", "abs": "beyond ±"}


def describe(watch: Watch) -> str:
    """Such as "Error rate over 1 hour is above 5%"."""
    subject = _NOUNS[watch.metric]
    if watch.score_name:
        subject += f" of {watch.score_name}"
    if watch.score_source:
        subject += f" ({watch.score_source})"
    if watch.environment:
        subject += f" in {watch.environment}"
    if watch.version:
        subject += f" for version {watch.version}"
    subject += f" over {_length(watch.window_minutes)}"
    side, past = _OPERATORS[watch.operator], _length(baseline_minutes(watch))
    if watch.condition == "anomaly":
        return f"{subject} has a z-score {side}{_number(watch.threshold)} against the past {past}"
    if watch.condition == "change":
        return f"{subject} {_change(watch)} against the previous {past}"
    return f"{subject} is {side}{amount(watch.metric, watch.threshold)}"


def amount(metric: AlertMetric, value: float) -> str:
    if metric in RATES:
        return _percent(value)
    if metric == AlertMetric.COST:
        return f"${_number(value)}"
    return _number(value) + (" ms" if metric.endswith("_ms") else "")


def announce(kind: EventKind, name: str, project: str, watch: Watch, found: Finding) -> str:
    message = f"[{kind.upper()}] {name} ({project}). Rule: {describe(watch)}."
    if kind == EventKind.TEST or found.observed is None:
        return message
    now = amount(watch.metric, found.observed)
    if found.baseline is not None:
        now += f", against {amount(watch.metric, found.baseline)} before"
    return f"{message} Now: {now} (n = {found.samples:,})."


def _change(watch: Watch) -> str:
    size = _percent(abs(watch.threshold))
    if watch.operator == "abs":
        return f"moves by more than {size}"
    if watch.operator == "gt":
        return (
            f"rises by more than {size}" if watch.threshold >= 0 else f"falls by less than {size}"
        )
    return f"falls by more than {size}" if watch.threshold <= 0 else f"rises by less than {size}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _percent(share: float) -> str:
    return f"{_number(100 * share)}%"


def _length(minutes: int) -> str:
    units = ((1440, "day"), (60, "hour"), (1, "minute"))
    count, unit = next((minutes // size, unit) for size, unit in units if minutes % size == 0)
    return f"{count} {unit}" + ("s" if count != 1 else "")
