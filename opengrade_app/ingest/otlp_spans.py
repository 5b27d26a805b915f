"""Checks OTLP's spans and turns them into drafts."""

import re

from opengrade_app.ingest.draft import EPOCH, Draft, moment
from opengrade_app.ingest.wire import RawScope, RawSpan
from opengrade_app.traces.payload import Payload

_STATUSES = {1: "ok", 2: "error"}
TRACE_ID = re.compile("(?!0+$)[0-9a-f]{32}")
SPAN_ID = re.compile("(?!0+$)[0-9a-f]{16}")


def to_drafts(scope: RawScope) -> tuple[list[Draft], list[str]]:
    """The drafts, and a reason for each span that cannot be stored."""
    drafts, reasons = [], []
    library = {"name": scope.name, "version": scope.version, "attributes": scope.attributes}
    for span in scope.spans:
        if flaw := _flaw(span):
            reasons.append(f"The span '{span.name[:100]}' {flaw}.")
        # Logfire announces each span with a stand-in, under another id.
        elif span.attributes.get("logfire.span_type") != "pending_span":
            payload = Payload(
                attributes=span.attributes,
                events=[
                    {"name": name, "time": moment(time_ns), "attributes": attributes}
                    for name, time_ns, attributes in span.events
                ],
                links=[link._asdict() for link in span.links],
                resource=scope.resource,
                scope=library,
                otel_kind=span.kind,
            )
            drafts.append(_draft(span, payload))
    return drafts, reasons


def _flaw(span: RawSpan) -> str | None:
    if not TRACE_ID.fullmatch(span.trace_id):
        return "needs a trace id of 16 bytes (32 hex digits) that are not all zero"
    if not SPAN_ID.fullmatch(span.span_id):
        return "needs a span id of 8 bytes (16 hex digits) that are not all zero"
    if span.parent_span_id.strip("0") and not SPAN_ID.fullmatch(span.parent_span_id):
        return "has a parent id that is not 8 bytes (16 hex digits)"
    if not (0 < span.start_ns < 2**64 or 0 < span.end_ns < 2**64):
        return "needs a start time, in nanoseconds since 1970"
    return None


def _draft(span: RawSpan, payload: Payload) -> Draft:
    end = moment(span.end_ns)
    return Draft(
        span.trace_id,
        span.span_id,
        span.parent_span_id if span.parent_span_id.strip("0") else None,
        span.name,
        _STATUSES.get(span.status_code, "unset"),
        span.status_message or None,
        moment(span.start_ns) or end or EPOCH,
        end,
        payload,
    )
