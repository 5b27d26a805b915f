"""An alert rule as its form has it: rates and changes in percent, and a fall with no sign."""

from collections.abc import Mapping
from decimal import Decimal, DecimalException
from typing import Any

from opengrade_app.alerts.metrics import RATES
from opengrade_app.alerts.rules import usual_min_samples
from opengrade_app.alerts.schemas import RuleCreate, RuleView
from opengrade_app.errors import Invalid
from state.frame import read_form

_AS_TYPED = (
    *("name", "metric", "condition", "operator", "window_minutes", "baseline_minutes"),
    *("min_samples", "score_name", "score_source", "environment", "version"),
    *("webhook_format", "repeat_minutes"),
)
BLANK = dict.fromkeys(("id", "threshold", "webhook_host", *_AS_TYPED), "") | {
    "metric": "error_rate",
    "condition": "threshold",
    "operator": "gt",
    "window_minutes": "60",
    "webhook_format": "json",
    "enabled": "on",
}


def form_of(rule: RuleView) -> dict[str, str]:
    values = rule.model_dump(mode="json", include={"id", "webhook_host", *_AS_TYPED})
    if rule.min_samples == usual_min_samples(rule.metric):
        # Left automatic, it follows a change of metric.
        values["min_samples"] = None
    threshold = Decimal(str(rule.threshold)) * _typed_per_stored(values) + 0
    return {name: "" if value is None else str(value) for name, value in values.items()} | {
        "threshold": f"{threshold.normalize():f}",
        "enabled": "on" if rule.enabled else "",
    }


def read_rule(form: Mapping[str, Any]) -> RuleCreate:
    values = {name: str(form.get(name) or "").strip() for name in (*_AS_TYPED, "webhook_url")}
    try:
        threshold = float(Decimal(str(form.get("threshold"))) / _typed_per_stored(values) + 0)
    except (DecimalException, ValueError):
        raise Invalid("The threshold must be a number.") from None
    if values["condition"] == "threshold":
        if values["metric"] in RATES and not 0 <= threshold <= 1:
            raise Invalid("A rate's threshold is from 0% to 100%.")
        if values["operator"] == "abs":
            raise Invalid("A fixed threshold is crossed in one direction: choose above or below.")
    elif values["operator"] == "lt" and threshold > 0 and form["threshold"] != form.get("saved"):
        raise Invalid("Give the size of the fall as a positive number, such as 20.")
    return read_form(
        RuleCreate, values | {"threshold": threshold, "enabled": bool(form.get("enabled"))}
    )


def _typed_per_stored(rule: Mapping[str, Any]) -> int:
    if rule["condition"] == "threshold":
        return 100 if rule["metric"] in RATES else 1
    return (100 if rule["condition"] == "change" else 1) * (-1 if rule["operator"] == "lt" else 1)
