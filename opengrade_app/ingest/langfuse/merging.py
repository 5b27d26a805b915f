"""Merges the events of one trace or observation, to the same result in any order.

A span keeps the stamp of the last write to each of its fields, and to each key of its metadata.
Merging two spans then takes the later of each, so an event that is sent again changes nothing.
"""

from collections.abc import Iterable
from typing import Any

import pydantic_core

from opengrade_app import jsontext
from opengrade_app.ingest.draft import Draft, SpanKey
from opengrade_app.ingest.langfuse.events import Change, root_id
from opengrade_app.ingest.langfuse.observations import to_draft

# A stamp, the value written then as JSON text, and the writes to its keys.
Write = list[Any]
Writes = dict[str, Write]

_FIXED_BY_FIRST_WRITE = ("type", "startTime", "firstSeen", "environment")
_METADATA_DEPTH = 10


def to_drafts(changes: Iterable[Change]) -> list[Draft]:
    spans: dict[SpanKey, Writes] = {}
    for trace_id, span_id, stamp, fields in changes:
        writes = {name: _write_of(name, value, stamp) for name, value in fields.items()}
        _merge(spans.setdefault((trace_id, span_id), {}), writes, _FIXED_BY_FIRST_WRITE)
    return [_draft(*key, writes) for key, writes in spans.items()]


def combined(ours: Draft, theirs: Draft) -> Draft:
    writes = ours.payload.get("writes", {})
    _merge(writes, theirs.payload.get("writes", {}), _FIXED_BY_FIRST_WRITE)
    return _draft(ours.trace_id, ours.span_id, writes)


def _write_of(name: str, value: Any, stamp: str) -> Write:
    if name == "tags":
        tags = value if isinstance(value, list) else [value]
        return _write(dict.fromkeys(map(jsontext.as_text, tags)), stamp, 1)
    return _write(value, stamp, _METADATA_DEPTH if name == "metadata" else 0)


def _write(value: Any, stamp: str, depth: int) -> Write:
    if depth and value and isinstance(value, dict):
        return ["", "null", {key: _write(one, stamp, depth - 1) for key, one in value.items()}]
    return [stamp, jsontext.dumps(value), {}]


def _merge(into: Writes, others: Writes, fixed: tuple[str, ...] = ()) -> None:
    for name, other in others.items():
        own = into.setdefault(name, other)
        if own is not other:
            own[:2] = (min if name in fixed else max)(own[:2], other[:2])
            _merge(own[2], other[2])


def _in_order(writes: Writes) -> Writes:
    return {name: [*writes[name][:2], _in_order(writes[name][2])] for name in sorted(writes)}


def _values(writes: Writes, since: str = "") -> dict[str, Any]:
    """A write to a whole value voids the earlier writes to its keys."""
    values = {}
    for name, (stamp, text, keys) in writes.items():
        if members := _values(keys, max(since, stamp)):
            values[name] = members
        elif stamp > since:
            values[name] = pydantic_core.from_json(text)
    return values


def _draft(trace_id: str, span_id: str, writes: Writes) -> Draft:
    writes, root = _in_order(writes), root_id(trace_id)
    fields = _values(writes)
    draft = to_draft(
        {
            "startTime": fields["firstSeen"],
            "parentObservationId": None if span_id == root else root,
            # So that it stands alone if the trace's own record never comes.
            "isRootObservation": "parentObservationId" not in fields or None,
            **fields,
            "tags": list(fields.get("tags", ())),
            "id": span_id,
            "traceId": trace_id,
        }
    )
    draft.payload["writes"] = writes
    return draft
