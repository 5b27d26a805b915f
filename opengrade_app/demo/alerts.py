"""Rules that watch the help desk. They have no webhook of their own."""

from typing import Any

from opengrade_app.demo.target import Target
from opengrade_app.settings import settings

_DAY = 24 * 60
_RULES: dict[str, dict[str, Any]] = {
    "Too many requests fail": {"metric": "error_rate", "threshold": 0.02},
    "Answers miss the question": {
        "metric": "score_mean",
        "score_name": "question_coverage",
        "condition": "change",
        "operator": "lt",
        "threshold": -0.2,
        "baseline_minutes": 5 * _DAY,
    },
}


def run(target: Target) -> dict[str, str]:
    # Invented failures must not reach the operator's real webhook.
    usual = {"window_minutes": 2 * _DAY, "enabled": settings().alert_webhook_url is None}
    existing = {rule["name"] for rule in target.request("GET", "alert-rules")}
    for name, rule in _RULES.items():
        if name not in existing:
            target.request("POST", "alert-rules", json={"name": name, **usual, **rule})
    target.request("POST", "alert-rules", "evaluate")
    return {}
