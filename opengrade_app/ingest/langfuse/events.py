"""Reads a batch of Langfuse's ingestion events. One that is invalid costs the others nothing."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from opengrade_app import jsontext
from opengrade_app.errors import Invalid, Unprocessable
from opengrade_app.ingest.langfuse.observations import (
    FIELDS,
    Observation,
    id_in,
    is_given,
    time_in,
)
from opengrade_app.ingest.wire import check_span_count
from opengrade_app.masking.masker import Masker

_TYPES = "trace event span generation agent tool chain retriever evaluator embedding guardrail"
_ENTITIES = frozenset((*_TYPES.split(), "observation"))
_SCORE = "score-create"
_DROPPED = ("sdk-log", "dataset-run-item-create")
_IDENTITIES = ("userId", "sessionId")
_FIGURES = ("type", "model", "usage", "usageDetails", "costDetails")
_UNMASKED = ("parentObservationId", "startTime", "endTime", "firstSeen")


class Change(NamedTuple):
    """What one event writes to a span. A later stamp sorts higher."""

    trace_id: str
    span_id: str
    stamp: str
    fields: Observation

    def masked(self, masker: Masker) -> "Change":
        def mask(name: str, value: Any) -> Any:
            if name in _UNMASKED:
                return value
            if name in _IDENTITIES:
                return masker.identity(value)
            return masker.figure(value) if name in _FIGURES else masker.value(value)

        return self._replace(fields={name: mask(name, one) for name, one in self.fields.items()})


@dataclass
class Batch:
    """Events are named by the ids of their envelopes."""

    changes: list[tuple[str, Change]] = field(default_factory=list)
    # Oldest first.
    scores: list[tuple[str, Any]] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    errors: list[tuple[str, str]] = field(default_factory=list)


def read_batch(body: bytes) -> Batch:
    events = _events(body)
    batch, scores, traces = Batch(), [], _traces_of_observations(events)
    ties: dict[tuple[str, ...], dict[str, int]] = {}
    for position, event in enumerate(events):
        event_id = jsontext.as_text(event.get("id")) if isinstance(event, dict) else ""
        try:
            if not isinstance(event, dict) or not isinstance(event.get("body"), dict):
                raise Invalid("An event is an object with `id`, `type`, `timestamp` and `body`.")
            if event.get("type") in _DROPPED:
                batch.dropped.append(event_id)
            elif event.get("type") == _SCORE:
                scores.append((_time(event), position, event_id, event["body"]))
            else:
                change = _change(event, traces)
                # Of a span's events with one timestamp, the later in the batch wins.
                tied = ties.setdefault(change[:3], {})
                stamp = f"{change.stamp} {tied.setdefault(event_id, len(tied)):06}"
                batch.changes.append((event_id, change._replace(stamp=stamp)))
        except Invalid as error:
            batch.errors.append((event_id, str(error)))
    batch.scores = [(event_id, score) for _, _, event_id, score in sorted(scores)]
    return batch


def root_id(trace_id: str) -> str:
    """The id of the span that stands for the trace. An observation can have the trace's own."""
    return f"t-{trace_id}"


def _events(body: bytes) -> list[Any]:
    try:
        sent = jsontext.loads(body)
    except Unprocessable as error:
        raise Invalid(str(error)) from None
    events = sent.get("batch") if isinstance(sent, dict) else None
    if not isinstance(events, list):
        raise Invalid("The body must be a JSON object whose `batch` is an array of events.")
    check_span_count(len(events), "events")
    return events


def _traces_of_observations(events: list[Any]) -> dict[str, Any]:
    """An update need not name its trace, if another event in the batch does."""
    bodies = (event.get("body") for event in events if isinstance(event, dict))
    return {
        str(body.get("id")): body["traceId"]
        for body in bodies
        if isinstance(body, dict) and body.get("traceId")
    }


def _change(event: dict[str, Any], traces: dict[str, Any]) -> Change:
    entity, _, action = jsontext.as_text(event.get("type")).rpartition("-")
    if entity not in _ENTITIES or action not in ("create", "update"):
        raise Invalid("`type` must be an ingestion event's, such as trace-create or span-update.")
    body, time = event["body"], _time(event)
    if action == "create" and body.get("id") is None:
        body = {**body, "id": event.get("id")}
    own_id = id_in(body, "id")
    fields = {name: value for name, value in body.items() if name in FIELDS}
    kind = jsontext.as_text(body.get("type")).lower() if entity == "observation" else entity
    # Any observation can be updated as a span, which must not change its type.
    fields |= {"type": None if kind in ("", "span") else kind, "firstSeen": time}
    if entity == "trace":
        trace_id, span_id = own_id, root_id(own_id)
        # The decorators of SDK 2 send an end, though it is no field of the protocol.
        fields |= _times(body, startTime="timestamp", endTime="end_time")
    else:
        named = body.get("traceId") or traces.get(str(body["id"]), action == "create" and own_id)
        trace_id, span_id = id_in({"traceId": named}, "traceId"), own_id
        fields |= _times(body, startTime="startTime", endTime="endTime")
        if body.get("parentObservationId"):
            fields["parentObservationId"] = id_in(body, "parentObservationId")
    # A large create can be stamped after its own update, so creates come first.
    stamp = f"{int(action == 'update')} {time}"
    given = {name: value for name, value in fields.items() if is_given(value)}
    return Change(trace_id, span_id, stamp, given)


def _time(event: dict[str, Any]) -> str:
    if time := _times(event, time="timestamp")["time"]:
        return time
    raise Invalid("An event needs `timestamp`, which puts it in order with the others.")


def _times(fields: Observation, **names: str) -> dict[str, str | None]:
    """In UTC and of one length, so that they sort as text."""
    times = {ours: time_in(fields, theirs) for ours, theirs in names.items()}
    return {name: time and time.isoformat(timespec="microseconds") for name, time in times.items()}
