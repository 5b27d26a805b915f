"""A span after its wire format is read, and before its attributes are."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from opengrade_app.traces.payload import Payload, unpack
from opengrade_app.traces.record import SpanRecord

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# A trace id and a span id.
SpanKey = tuple[str, str]


class Draft(NamedTuple):
    """Masking, log records and later updates change a draft. A record is then made from it."""

    trace_id: str
    span_id: str
    parent_span_id: str | None
    name: str
    status: str
    status_message: str | None
    start_time: datetime
    end_time: datetime | None
    payload: Payload


def draft_of(span: SpanRecord) -> Draft:
    return Draft(
        span.trace_id,
        span.span_id,
        span.parent_span_id,
        span.name,
        span.status,
        span.status_message,
        span.start_time,
        span.end_time,
        unpack(span.payload),
    )


def moment(nanoseconds: int) -> datetime | None:
    return EPOCH + timedelta(0, 0, nanoseconds // 1000) if 0 < nanoseconds < 2**64 else None
