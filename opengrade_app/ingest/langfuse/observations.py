"""Maps a Langfuse observation to a draft, whether it came in events or from Langfuse's own API."""

from datetime import datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from opengrade_app import jsontext, limits
from opengrade_app.errors import Invalid
from opengrade_app.ingest.draft import Draft
from opengrade_app.schemas import Moment
from opengrade_app.traces.conventions import langfuse
from opengrade_app.traces.conventions.values import first
from opengrade_app.traces.payload import Attributes, Payload
from opengrade_app.traces.record import WHOLE_TRACE, canonical_id

Observation = dict[str, Any]

_MOMENT = TypeAdapter(Moment)
# Each field becomes the attribute in which the newer SDKs send the same thing.
_OF_ANY = {
    "userId": "user.id",
    "sessionId": "session.id",
    "tags": "langfuse.trace.tags",
    "environment": "langfuse.environment",
    "version": "langfuse.version",
    "release": "langfuse.release",
}
_OF_TRACE = {
    **_OF_ANY,
    **{field: f"langfuse.trace.{field}" for field in ("name", "input", "output", "metadata")},
}
_OF_OBSERVATION = {
    **_OF_ANY,
    **{
        field: f"langfuse.observation.{field}" for field in ("input", "output", "metadata", "level")
    },
    "statusMessage": "langfuse.observation.status_message",
    "providedModelName": "langfuse.observation.model.name",
    "model": "langfuse.observation.model.name",
    "modelParameters": "langfuse.observation.model.parameters",
    "usageDetails": "langfuse.observation.usage_details",
    "costDetails": "langfuse.observation.cost_details",
    "completionStartTime": "langfuse.observation.completion_start_time",
    "promptName": "langfuse.observation.prompt.name",
    "promptVersion": "langfuse.observation.prompt.version",
    "traceName": "langfuse.trace.name",
    "isRootObservation": "langfuse.internal.as_root",
}
_COSTS = {"inputCost": "input", "outputCost": "output", "totalCost": "total"}
FIELDS = frozenset((*_OF_TRACE, *_OF_OBSERVATION, "usage"))


def to_draft(observation: Observation) -> Draft:
    """It needs `id`, `traceId` and `startTime`. `mapping.to_records` makes the span record."""
    kind = jsontext.as_text(observation.get("type") or "span").lower()
    table = _OF_TRACE if kind == WHOLE_TRACE.lower() else _OF_OBSERVATION
    attributes = {langfuse.TYPE: kind, **_older_usage(observation)}
    for field, attribute in table.items():
        if is_given(value := observation.get(field)):
            attributes[attribute] = value
    start = time_in(observation, "startTime")
    if start is None:
        raise Invalid("An observation needs `startTime`.")
    has_parent = observation.get("parentObservationId")
    return Draft(
        trace_id=id_in(observation, "traceId"),
        span_id=id_in(observation, "id", longest=limits.NAME_CHARACTERS + 2),
        parent_span_id=canonical_id(str(has_parent)) if has_parent else None,
        name=jsontext.as_text(observation.get("name")),
        status="unset",
        status_message=None,
        start_time=start,
        end_time=time_in(observation, "endTime") or (start if kind == "event" else None),
        payload=Payload(
            attributes=attributes,
            events=[],
            links=[],
            resource={},
            scope={"name": "langfuse", "version": "", "attributes": {}},
            otel_kind=0,
        ),
    )


def is_given(value: Any) -> bool:
    return value is not None and value != {} and value != []


def id_in(fields: Observation, field: str, *, longest: int = limits.NAME_CHARACTERS) -> str:
    value = fields.get(field)
    text = str(value).strip() if type(value) in (str, int) else ""
    # No address could lead to an id that is only dots.
    if not text.strip(".") or len(text) > longest:
        raise Invalid(f"`{field}` must be text of 1 to {limits.NAME_CHARACTERS} characters.")
    return canonical_id(text)


def time_in(fields: Observation, field: str) -> datetime | None:
    try:
        return None if fields.get(field) is None else _MOMENT.validate_python(fields[field])
    except ValidationError:
        raise Invalid(f"`{field}` must be a time such as 2027-01-02T12:00:00Z.") from None


def _older_usage(observation: Observation) -> Attributes:
    """`usage` holds counts and costs together, and can count characters, seconds or images."""
    usage = observation.get("usage")
    usage = usage if isinstance(usage, dict) else {}
    costs = {name: usage.get(key) for key, name in _COSTS.items() if usage.get(key) is not None}
    # Langfuse reports a total of 0 for a model that it has no price for.
    if not costs and (total := first(observation, "totalCost", "calculatedTotalCost")):
        costs = {"total": total}
    counts = {key: count for key, count in usage.items() if key not in (*_COSTS, "unit")}
    in_tokens = (usage.get("unit") or "TOKENS") == "TOKENS"
    found = {
        "usage_details" if in_tokens else "usage": counts if in_tokens else usage,
        "cost_details": costs,
    }
    return {f"langfuse.observation.{name}": value for name, value in found.items() if value}
