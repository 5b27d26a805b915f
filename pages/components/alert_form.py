"""The form of an alert rule. Which fields and units show is settled by alerts.css."""

from collections.abc import Mapping
from typing import Any

import reflex as rx

from opengrade_app import limits
from pages.components.content import folded
from pages.components.fields import check_field, hidden_field, labelled
from pages.components.forms import text_field
from pages.components.library import name_field
from state.scores_panel import SOURCES

_METRICS = {
    "error_rate": "Error rate",
    "latency_p50_ms": "Median latency",
    "latency_p90_ms": "p90 latency",
    "latency_p99_ms": "p99 latency",
    "traffic": "Number of traces",
    "cost_usd": "Cost",
    "total_tokens": "Number of tokens",
    "needs_review": "Number needing review",
    "score_mean": "A score's mean",
    "score_fail_rate": "A score's fail rate",
    "judge_error_rate": "Judge error rate",
}
_CONDITIONS = {
    "threshold": "A fixed threshold",
    "change": "The time before",
    "anomaly": "Its usual range",
}
_OPERATORS = {"gt": "Above", "lt": "Below", "abs": "Above or below"}
_SOURCES = {"": "Any"} | {source.value: label for source, label in SOURCES.items()}
_FORMATS = {"json": "JSON", "slack": "Slack"}


def rule_fields(rule: Any) -> rx.Component:
    def typed(label: str, name: str, **props: Any) -> rx.Component:
        return text_field(label, name, default_value=rule[name], **props)

    def whole(label: str, name: str, least: int, **props: Any) -> rx.Component:
        return typed(label, name, type="number", min=least, **props)

    def chosen(label: str, name: str, options: Mapping[str, str]) -> rx.Component:
        box = rx.el.select(
            *(rx.el.option(words, value=value) for value, words in options.items()),
            name=name,
            default_value=rule[name],
            aria_label=label,
            class_name="input",
        )
        return labelled(label, box)

    def row(*fields: rx.Component, kind: str = "") -> rx.Component:
        return rx.el.div(*fields, class_name=f"field-row {kind}")

    threshold = typed("Threshold", "threshold", type="number", step="any", required=True)
    kept = f"Now sent to {rule['webhook_host']}. Leave this empty to keep it."
    return rx.el.div(
        hidden_field("id", rule["id"]),
        hidden_field("saved", rule["threshold"]),
        name_field(default_value=rule["name"], placeholder="Too many errors"),
        row(
            chosen("Metric", "metric", _METRICS),
            whole("Over the last (minutes)", "window_minutes", 5, required=True),
        ),
        row(
            typed("Score", "score_name"), chosen("Source", "score_source", _SOURCES), kind="scored"
        ),
        row(
            chosen("Compared with", "condition", _CONDITIONS),
            chosen("Fires when", "operator", _OPERATORS),
            rx.el.div(threshold, class_name="threshold"),
        ),
        row(
            text_field(
                "Webhook URL",
                "webhook_url",
                type="url",
                max_length=limits.NOTE_CHARACTERS,
                hint=rx.cond(rule["webhook_host"], kept, "Optional. It is never shown again."),
            ),
            chosen("Format", "webhook_format", _FORMATS),
            kind="webhook",
        ),
        rx.cond(rule["webhook_host"], check_field("Remove the webhook", "remove_webhook")),
        folded(
            "More options",
            rx.el.div(
                row(
                    typed("Environment", "environment", placeholder="All"),
                    typed("Version", "version", placeholder="All"),
                ),
                row(
                    whole("Fewest samples", "min_samples", 0, placeholder="Automatic"),
                    whole("Repeat every (minutes)", "repeat_minutes", 1, placeholder="Never"),
                ),
                row(
                    whole("Baseline (minutes)", "baseline_minutes", 1, placeholder="Automatic"),
                    kind="relative",
                ),
                class_name="fields",
            ),
        ),
        check_field("Enabled", "enabled", default_checked=rule["enabled"] != ""),
        class_name="fields rule-form",
    )
