"""Scores and users' feedback on a trace. They are queued, and sent in the background."""

from collections.abc import Mapping
from typing import Any, Literal

from opengrade.quiet import never_raises, warn
from opengrade.tracing.spans import current_destination, current_span
from opengrade.values import dumps, finite_number, to_json

# What the server stores of each. More would cost the whole score.
_TEXT_CHARACTERS = 4000
_METADATA_BYTES = 16 * 1024


@never_raises
def log_score(
    name: str,
    value: float | bool | str | None = None,
    *,
    threshold: float | None = None,
    label: Literal["PASS", "FAIL", "ERROR", "SKIPPED"] | None = None,
    explanation: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    trace_id: str | None = None,
    span_id: str | None = None,
) -> None:
    """Score the current trace, or the one with `trace_id`. With no threshold, only 0 fails."""
    fields = {"threshold": threshold, "label": label, "span_id": span_id, "source": "sdk"}
    _queue(name, value, trace_id, explanation, metadata, fields)


@never_raises
def log_feedback(
    value: float | bool | None = None,
    *,
    trace_id: str | None = None,
    comment: str | None = None,
    user_id: str | int | None = None,
    name: str = "user_feedback",
    threshold: float | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> None:
    """An end user's verdict: True or 1 is thumbs up. It replaces that user's earlier one."""
    author = None if user_id is None else str(user_id)
    if threshold is None and (finite_number(value) or 0) < 0:
        # Many widgets send -1 for thumbs down, which would pass, since only 0 fails.
        threshold = 0
    fields = {"threshold": threshold, "author": author, "source": "human"}
    _queue(name, value, trace_id, comment, metadata, fields)


def _queue(
    name: str,
    value: Any,
    trace_id: str | None,
    explanation: str | None,
    metadata: Mapping[str, Any] | None,
    fields: dict[str, Any],
) -> None:
    destination = current_destination()
    if destination is None:
        return
    score = fields | {
        "name": name,
        "trace_id": trace_id or current_span().trace_id,
        "explanation": explanation and str(explanation)[:_TEXT_CHARACTERS],
        "metadata": _fitting(metadata),
    }
    if score["trace_id"] is None:
        raise ValueError("Give a trace_id, or log it inside a traced function.")
    if isinstance(value, str):
        score["text_value"] = value[:_TEXT_CHARACTERS]
    elif (number := finite_number(value)) is not None:
        score["value"] = number
    elif value is not None:
        score |= {"label": "ERROR", "explanation": f"{value!r:.100} is not a finite number."}
    destination.add_score(to_json({key: each for key, each in score.items() if each is not None}))


def _fitting(metadata: Mapping[str, Any] | None) -> Any:
    converted = to_json(metadata)
    if len(dumps(converted).encode()) <= _METADATA_BYTES:
        return converted
    warn("a score's metadata was left out", "It can be at most 16 KiB of JSON.")
    return None
