"""Stores Langfuse's scores as trace scores. One that is invalid costs the others nothing."""

import uuid
from collections.abc import Sequence
from typing import Any

from sqlmodel import Session

from opengrade_app import jsontext, limits
from opengrade_app.errors import Invalid, Unprocessable
from opengrade_app.ingest.langfuse.observations import id_in
from opengrade_app.schemas import parse
from opengrade_app.scores.schemas import Source, TraceScoreCreate
from opengrade_app.scores.trace_scores import store_trace_scores


def store_scores(
    session: Session, project_id: uuid.UUID, sent: Sequence[Any], key_name: str | None
) -> list[str | None]:
    """For each score, why it was refused, or None."""
    scores, reasons = [], []
    for score in sent:
        try:
            scores.append(to_trace_score(score))
            reasons.append(None)
        except (Invalid, Unprocessable) as error:
            reasons.append(str(error))
    if scores:
        store_trace_scores(session, project_id, scores, key_name=key_name)
    return reasons


def to_trace_score(score: Any) -> TraceScoreCreate:
    value = score.get("value") if isinstance(score, dict) else None
    if not isinstance(value, str | int | float):
        raise Invalid("A score is an object whose `value` is a number or text.")
    if not score.get("traceId"):
        raise Invalid("A score needs `traceId`. Scores of sessions and dataset runs are not kept.")
    is_text = isinstance(value, str)
    if is_text and score.get("dataType") in ("NUMERIC", "BOOLEAN"):
        raise Invalid(f"The `value` of a {score['dataType']} score must be a number.")
    metadata = score.get("metadata")
    return parse(
        TraceScoreCreate,
        {
            "trace_id": id_in(score, "traceId"),
            "span_id": id_in(score, "observationId") if score.get("observationId") else None,
            "name": score.get("name"),
            "value": None if is_text else value + 0,
            "text_value": _note(value) if is_text else None,
            "explanation": _note(score.get("comment")),
            "source": Source.HUMAN if score.get("source") == "ANNOTATION" else Source.SDK,
            "metadata": metadata if isinstance(metadata, dict | None) else {"value": metadata},
        },
    )


def _note(value: Any) -> str | None:
    """An SDK does not send a refused score again, so long text is cut instead."""
    text = jsontext.as_text(value)
    too_long = len(text) > limits.NOTE_CHARACTERS
    return (text[: limits.NOTE_CHARACTERS - 1] + "…" if too_long else text) or None
