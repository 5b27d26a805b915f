"""Log records that carry a span's content. They are kept in the span, as further events."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from opengrade_app import jsontext, limits
from opengrade_app.ingest.draft import Draft, SpanKey, moment
from opengrade_app.ingest.otlp_spans import SPAN_ID, TRACE_ID
from opengrade_app.ingest.wire import RawLog
from opengrade_app.traces.conventions.values import mapping

Log = dict[str, Any]
Logs = dict[SpanKey, list[Log]]

_IDENTITY = ("nanoseconds", "name", "occurrence", "attributes")
_NOT_KEPT = "Only gen_ai.* events that name a trace and a span are kept, with that span."


def by_span(records: Iterable[RawLog]) -> tuple[Logs, list[str]]:
    """The records to keep, and a reason for each of the others."""
    logs: Logs = {}
    reasons = []
    occurrences: Counter[tuple[object, ...]] = Counter()
    for record in records:
        name = record.event_name or jsontext.as_text(record.attributes.get("event.name"))
        has_span = TRACE_ID.fullmatch(record.trace_id) and SPAN_ID.fullmatch(record.span_id)
        if not (has_span and name.startswith("gen_ai.")):
            reasons.append(_NOT_KEPT)
            continue
        body = mapping(record.body) or ({"content": record.body} if record.body else {})
        key, time = (record.trace_id, record.span_id), moment(record.time_ns)
        # A coarse clock gives a whole conversation one time, and it may say the same thing twice.
        occurrences[same := (key, record.time_ns, name, jsontext.dumps(body))] += 1
        own = logs.setdefault(key, [])
        own.append(
            {
                "name": name,
                "time": time and time.isoformat(),
                "attributes": record.attributes | body,
                "nanoseconds": record.time_ns,
                "position": len(own),
                "occurrence": occurrences[same],
            }
        )
    return logs, reasons


def with_logs(draft: Draft, logs: list[Log]) -> Draft:
    """The span with each of these records and of its own once, in order of time."""
    given = [(log, _identity(log)) for log in [*draft.payload.get("logs", ()), *logs]]
    given.sort(key=lambda pair: (pair[0]["nanoseconds"], pair[0]["position"], pair[1]))
    kept: dict[str, Log] = {}
    room = limits.JOINED_SPAN_BYTES
    for log, identity in given:
        if identity not in kept:
            room -= len(identity)
            if room < 0 or len(kept) == limits.LOG_RECORDS_PER_SPAN:
                break
            kept[identity] = log
    return draft._replace(payload={**draft.payload, "logs": list(kept.values())})


def _identity(log: Log) -> str:
    return jsontext.dumps([log[field] for field in _IDENTITY])
