"""Decodes OTLP's binary encoding."""

import base64
from collections.abc import Iterable
from typing import Any

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1 import common_pb2
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1 import resource_pb2
from opentelemetry.proto.trace.v1 import trace_pb2

from opengrade_app import limits
from opengrade_app.errors import Invalid
from opengrade_app.ingest.wire import RawEvent, RawLink, RawLog, RawScope, RawSpan, check_span_count
from opengrade_app.traces.payload import Attributes


def _with_bytes_for_strings(name: str, *modules: Any) -> Any:
    """A copy of a message class whose strings are bytes.

    Protobuf refuses a whole request for one string that is not UTF-8, and an SDK that cuts a long
    value can leave half a character.
    """
    pool = descriptor_pool.DescriptorPool()
    for module in modules:
        file = FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
        messages = list(file.message_type)
        for message in messages:
            messages.extend(message.nested_type)
            for field in message.field:
                if field.type == FieldDescriptorProto.TYPE_STRING:
                    field.type = FieldDescriptorProto.TYPE_BYTES
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


class _Names(dict[bytes, str]):
    """Attribute names repeat, so each is decoded and hashed once."""

    def __missing__(self, data: bytes) -> str:
        name = _text(data)
        if len(self) >= _REMEMBERED_NAMES:
            self.clear()
        if len(data) <= limits.NAME_CHARACTERS:
            self[data] = name
        return name


_REMEMBERED_NAMES = 10_000
_NAMES = _Names()
# On the wire these are the same as the export requests.
_TracesData = _with_bytes_for_strings(
    trace_pb2.TracesData.DESCRIPTOR.full_name, common_pb2, resource_pb2, trace_pb2
)
_LogsData = _with_bytes_for_strings(
    logs_pb2.LogsData.DESCRIPTOR.full_name, common_pb2, resource_pb2, logs_pb2
)


def decode(body: bytes) -> list[RawScope]:
    sources = _parse(_TracesData, body, "ExportTraceServiceRequest").resource_spans
    check_span_count(sum(len(group.spans) for source in sources for group in source.scope_spans))
    scopes = []
    for source in sources:
        resource = _attributes(source.resource.attributes)
        for group in source.scope_spans:
            scope, spans = group.scope, [_span(span) for span in group.spans]
            name, version = _text(scope.name), _text(scope.version)
            scopes.append(RawScope(resource, name, version, _attributes(scope.attributes), spans))
    return scopes


def decode_logs(body: bytes) -> list[tuple[Attributes, list[RawLog]]]:
    """Each resource with its records."""
    sources = _parse(_LogsData, body, "ExportLogsServiceRequest").resource_logs
    count = sum(len(group.log_records) for source in sources for group in source.scope_logs)
    check_span_count(count, "log records")
    return [
        (
            _attributes(source.resource.attributes),
            [_log(record) for group in source.scope_logs for record in group.log_records],
        )
        for source in sources
    ]


def _parse(message: Any, body: bytes, name: str) -> Any:
    try:
        return message.FromString(body)
    except DecodeError:
        raise Invalid(
            f"The body is not an OTLP {name} in protobuf. "
            "Check that Content-Type and Content-Encoding describe it."
        ) from None


def _log(record: Any) -> RawLog:
    return RawLog(
        record.trace_id.hex(),
        record.span_id.hex(),
        _text(record.event_name),
        record.time_unix_nano or record.observed_time_unix_nano,
        _attributes(record.attributes),
        _value(record.body),
    )


def _span(span: Any) -> RawSpan:
    status, events, links = span.status, span.events, span.links
    return RawSpan(
        span.trace_id.hex(),
        span.span_id.hex(),
        span.parent_span_id.hex(),
        _text(span.name),
        span.kind,
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        status.code,
        _text(status.message),
        _attributes(span.attributes),
        [_event(event) for event in events] if events else [],
        [_link(link) for link in links] if links else [],
    )


def _event(event: Any) -> RawEvent:
    return RawEvent(_text(event.name), event.time_unix_nano, _attributes(event.attributes))


def _link(link: Any) -> RawLink:
    return RawLink(link.trace_id.hex(), link.span_id.hex(), _attributes(link.attributes))


def _attributes(pairs: Iterable[Any]) -> Attributes:
    return {_NAMES[pair.key]: _value(pair.value) for pair in pairs}


def _value(value: Any) -> Any:
    # Most values are text, and asking which kind a value is costs as much as reading it.
    if text := value.string_value:
        return _text(text)
    match kind := value.WhichOneof("value"):
        case "int_value" | "double_value" | "bool_value":
            return getattr(value, kind)
        case "string_value":
            return ""
        case "array_value":
            return [_value(member) for member in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
        case _:
            return None


def _text(data: bytes) -> str:
    return data.decode("utf-8", "replace").replace("\0", "\ufffd")
