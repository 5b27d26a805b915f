"""Checks raw spans and turns them into span records."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from opengrade_app.ingest.wire import RawScope, RawSpan
from opengrade_app.traces.conventions import lookup
from opengrade_app.traces.payload import Payload, pack
from opengrade_app.traces.record import SpanRecord

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_STATUSES = {1: "ok", 2: "error"}
_TRACE_ID = re.compile("(?!0+$)[0-9a-f]{32}")
_SPAN_ID = re.compile("(?!0+$)[0-9a-f]{16}")


def to_records(scope: RawScope) -> tuple[list[SpanRecord], list[str]]:
    """The records, and a reason for each span that cannot be stored."""
    records, reasons = [], []
    defaults = lookup.RESOURCE.read(scope.resource)
    library = {"name": scope.name, "version": scope.version, "attributes": scope.attributes}
    for span in scope.spans:
        if flaw := _flaw(span):
            reasons.append(f"The span '{span.name[:100]}' {flaw}.")
            continue
        payload = Payload(
            attributes=span.attributes,
            events=[
                {"name": name, "time": _moment(time_ns), "attributes": attributes}
                for name, time_ns, attributes in span.events
            ],
            links=[link._asdict() for link in span.links],
            resource=scope.resource,
            scope=library,
            otel_kind=span.kind,
        )
        records.append(_record(span, {**defaults, **lookup.COLUMNS.read(span.attributes)}, payload))
    return records, reasons


def _flaw(span: RawSpan) -> str | None:
    if not _TRACE_ID.fullmatch(span.trace_id):
        return "needs a trace id of 16 bytes (32 hex digits) that are not all zero"
    if not _SPAN_ID.fullmatch(span.span_id):
        return "needs a span id of 8 bytes (16 hex digits) that are not all zero"
    if span.parent_span_id.strip("0") and not _SPAN_ID.fullmatch(span.parent_span_id):
        return "has a parent id that is not 8 bytes (16 hex digits)"
    if not (0 < span.start_ns < 2**64 or 0 < span.end_ns < 2**64):
        return "needs a start time, in nanoseconds since 1970"
    return None


def _record(span: RawSpan, columns: dict[str, Any], payload: Payload) -> SpanRecord:
    _total(columns, "total_tokens", columns.get("prompt_tokens"), columns.get("completion_tokens"))
    _total(
        columns, "cost_usd", columns.pop("prompt_cost", None), columns.pop("completion_cost", None)
    )
    end = _moment(span.end_ns)
    start = _moment(span.start_ns) or end or _EPOCH
    return SpanRecord(
        span.trace_id,
        span.span_id,
        span.parent_span_id if span.parent_span_id.strip("0") else None,
        span.name,
        _STATUSES.get(span.status_code, "unset"),
        span.status_message or None,
        start,
        # A clock that was set back must not give a negative latency.
        end and max(start, end),
        lookup.INPUT.has_any(span.attributes),
        lookup.OUTPUT.has_any(span.attributes),
        payload=pack(payload),
        unpacked=span.attributes,
        **columns,
    )


def _total(columns: dict[str, Any], field: str, prompt: Any, completion: Any) -> None:
    if not columns.get(field) and (prompt is not None or completion is not None):
        columns[field] = (prompt or 0) + (completion or 0)


def _moment(nanoseconds: int) -> datetime | None:
    return _EPOCH + timedelta(0, 0, nanoseconds // 1000) if 0 < nanoseconds < 2**64 else None
