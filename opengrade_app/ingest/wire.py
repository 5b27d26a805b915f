"""What every wire decoder produces: spans as they were sent, not yet checked or interpreted."""

from typing import Any, NamedTuple

from opengrade_app import jsontext, limits
from opengrade_app.errors import TooLarge
from opengrade_app.traces.payload import Attributes


class RawEvent(NamedTuple):
    name: str
    time_ns: int
    attributes: Attributes


class RawLink(NamedTuple):
    trace_id: str
    span_id: str
    attributes: Attributes


class RawSpan(NamedTuple):
    """Ids are lower-case hex where they could be read as bytes. An unset time is 0."""

    trace_id: str
    span_id: str
    parent_span_id: str
    name: str
    kind: int
    start_ns: int
    end_ns: int
    status_code: int
    status_message: str
    attributes: Attributes
    events: list[RawEvent]
    links: list[RawLink]


class RawScope(NamedTuple):
    """The spans that one library recorded in one process."""

    resource: Attributes
    name: str
    version: str
    attributes: Attributes
    spans: list[RawSpan]


class RawLog(NamedTuple):
    """Its time is when the event happened, or else when it was observed."""

    trace_id: str
    span_id: str
    event_name: str
    time_ns: int
    attributes: Attributes
    body: Any


def check_span_count(count: int, things: str = "spans") -> None:
    if count > limits.SPANS_PER_REQUEST:
        raise TooLarge(
            f"A request can hold {limits.SPANS_PER_REQUEST:,} {things}, and this one has "
            f"{count:,}. Send smaller batches."
        )


def check_repeated_bytes(scopes: list[RawScope]) -> None:
    """A resource is sent once and stored with each span, so a small request can be huge."""
    repeated = 0
    for *shared, spans in scopes:
        repeated += len(spans) and len(spans) * len(jsontext.dumps(shared))
        if repeated > limits.REPEATED_RESOURCE_BYTES:
            raise TooLarge(
                "The resource's attributes, counted once for each span, come to over "
                f"{limits.REPEATED_RESOURCE_BYTES // limits.MIB} MiB. Shorten them or the batch."
            )
