"""Decodes OTLP's JSON encoding, and protobuf's own JSON form with base64 ids and enum names."""

import base64
import binascii
import re
from collections.abc import Mapping
from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from opengrade_app import jsontext
from opengrade_app.errors import Invalid, Unprocessable
from opengrade_app.ingest.wire import RawEvent, RawLink, RawLog, RawScope, RawSpan, check_span_count
from opengrade_app.traces.payload import Attributes

Message = dict[str, Any]

_KINDS = dict(Span.SpanKind.items())
_STATUS_CODES = dict(Status.StatusCode.items())
_HEX = re.compile("[0-9a-fA-F]{16}|[0-9a-fA-F]{32}")
_UNDERSCORED = re.compile("_([a-z])")


def decode(body: bytes) -> list[RawScope]:
    sources = _sources(body, "resourceSpans")
    groups = [
        (resource, group)
        for source in sources
        for resource in [_attributes(_child(source, "resource"))]
        for group in _children(source, "scopeSpans")
    ]
    check_span_count(sum(len(_children(group, "spans")) for _, group in groups))
    return [_scope(resource, group) for resource, group in groups]


def decode_logs(body: bytes) -> list[tuple[Attributes, list[RawLog]]]:
    """Each resource with its records."""
    groups = [
        (resource, _children(group, "logRecords"))
        for source in _sources(body, "resourceLogs")
        for resource in [_attributes(_child(source, "resource"))]
        for group in _children(source, "scopeLogs")
    ]
    check_span_count(sum(len(records) for _, records in groups), "log records")
    return [(resource, list(map(_log, records))) for resource, records in groups]


def _sources(body: bytes, field: str) -> list[Message]:
    """From one export request, or an array of them as recordings are often saved."""
    try:
        sent = jsontext.loads(body.decode("utf-8-sig", "replace") or "{}")
    except Unprocessable as error:
        raise Invalid(str(error)) from None
    requests = sent if isinstance(sent, list) else [sent]
    if not all(isinstance(request, dict) for request in requests):
        raise Invalid(f"The body must be a JSON object with `{field}`.")
    respelt = (one if field in one else _camel_case(one) for one in requests)
    return [source for one in respelt for source in _children(one, field)]


def _camel_case(value: Any) -> Any:
    if isinstance(value, list):
        return [_camel_case(member) for member in value]
    if isinstance(value, dict):
        return {
            _UNDERSCORED.sub(lambda letter: letter[1].upper(), key): _camel_case(member)
            for key, member in value.items()
        }
    return value


def _scope(resource: Attributes, group: Message) -> RawScope:
    scope = _child(group, "scope")
    spans = [_span(span) for span in _children(group, "spans")]
    return RawScope(
        resource, _text(scope, "name"), _text(scope, "version"), _attributes(scope), spans
    )


def _span(span: Message) -> RawSpan:
    status = _child(span, "status")
    return RawSpan(
        _id(span, "traceId"),
        _id(span, "spanId"),
        _id(span, "parentSpanId"),
        _text(span, "name"),
        _enum(span, "kind", _KINDS),
        _integer(span, "startTimeUnixNano"),
        _integer(span, "endTimeUnixNano"),
        _enum(status, "code", _STATUS_CODES),
        _text(status, "message"),
        _attributes(span),
        [
            RawEvent(_text(event, "name"), _integer(event, "timeUnixNano"), _attributes(event))
            for event in _children(span, "events")
        ],
        [
            RawLink(_id(link, "traceId"), _id(link, "spanId"), _attributes(link))
            for link in _children(span, "links")
        ],
    )


def _log(record: Message) -> RawLog:
    return RawLog(
        _id(record, "traceId"),
        _id(record, "spanId"),
        _text(record, "eventName"),
        _integer(record, "timeUnixNano") or _integer(record, "observedTimeUnixNano"),
        _attributes(record),
        _value(_child(record, "body")),
    )


def _attributes(message: Message, field: str = "attributes") -> Attributes:
    return {_text(pair, "key"): _value(_child(pair, "value")) for pair in _children(message, field)}


def _value(value: Message) -> Any:
    for kind, content in value.items():
        if content is None:
            continue
        match kind:
            case "stringValue" | "boolValue" | "bytesValue":
                return content
            case "intValue":
                return _number(int, content)
            case "doubleValue":
                return _number(float, content)
            case "arrayValue":
                return [_value(member) for member in _children(_child(value, kind), "values")]
            case "kvlistValue":
                return _attributes(_child(value, kind), "values")
    return None


def _number(kind: type[int] | type[float], content: Any) -> Any:
    """An attribute that is not the number it claims to be is kept as it came."""
    try:
        return kind(content) if isinstance(content, str | int) else content
    except (ValueError, OverflowError):
        return content


def _id(message: Message, field: str) -> str:
    """Hex and base64 cannot be confused: for ids of 8 and 16 bytes their lengths differ."""
    text = _text(message, field)
    if _HEX.fullmatch(text):
        return text.lower()
    try:
        padded = text + "=" * (-len(text) % 4)
        return base64.b64decode(padded, altchars=b"-_", validate=True).hex()
    except (binascii.Error, ValueError):
        return text


def _enum(message: Message, field: str, numbers: Mapping[str, int]) -> int:
    value = message.get(field)
    if isinstance(value, str) and not value.isdecimal():
        suffix = f"_{value.upper()}"
        return next((number for name, number in numbers.items() if f"_{name}".endswith(suffix)), 0)
    return _integer(message, field)


def _integer(message: Message, field: str) -> int:
    try:
        return int(message.get(field) or 0)
    except (TypeError, ValueError):
        raise _wrong(field, "a whole number") from None


def _text(message: Message, field: str) -> str:
    if isinstance(value := message.get(field) or "", str):
        return value
    raise _wrong(field, "a string")


def _child(message: Message, field: str) -> Message:
    if isinstance(value := message.get(field) or {}, dict):
        return value
    raise _wrong(field, "an object")


def _children(message: Message, field: str) -> list[Message]:
    value = message.get(field) or []
    if isinstance(value, list) and all(isinstance(member, dict) for member in value):
        return value
    raise _wrong(field, "an array of objects")


def _wrong(field: str, shape: str) -> Invalid:
    return Invalid(f"In OTLP's JSON, `{field}` must be {shape}.")
