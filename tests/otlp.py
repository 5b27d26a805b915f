"""Builds OTLP requests for tests."""

import base64
import json
import uuid
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import httpx
from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

START = datetime(2026, 3, 2, 12, tzinfo=UTC)
DAY = {"since": "2026-03-02T00:00:00Z", "until": "2026-03-03T00:00:00Z"}
JSON = {"content-type": "application/json"}
PROTOBUF = {"content-type": "application/x-protobuf"}


def new_trace_id():
    return uuid.uuid4().hex


def span_id(number):
    return f"{number:016x}"


def any_value(value):
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case str():
            return {"stringValue": value}
        case list():
            return {"arrayValue": {"values": [any_value(member) for member in value]}}
        case dict():
            return {"kvlistValue": {"values": pairs(value)}}
    return {}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def nanoseconds(moment):
    return str((moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1) * 1000)


def span(trace_id, number=1, attributes=None, *, parent=None, start=START, ms=100, **fields):
    """A span in OTLP's JSON. Its id and its parent's are small numbers."""
    return {
        "traceId": trace_id,
        "spanId": span_id(number),
        "parentSpanId": "" if parent is None else span_id(parent),
        "name": f"step {number}",
        "startTimeUnixNano": nanoseconds(start),
        "endTimeUnixNano": nanoseconds(start + timedelta(milliseconds=ms)),
        "attributes": pairs(attributes or {}),
        **fields,
    }


def export(spans, resource=None):
    source = {"resource": {"attributes": pairs(resource or {})}, "scopeSpans": [{"spans": spans}]}
    return {"resourceSpans": [source]}


def log(trace_id, number, name, body=None, attributes=None, *, at=0):
    """A log record of a span, `at` microseconds after the start."""
    return {
        "traceId": trace_id,
        "spanId": span_id(number),
        "eventName": name,
        "timeUnixNano": nanoseconds(START + timedelta(microseconds=at)),
        "body": any_value(body),
        "attributes": pairs(attributes or {}),
    }


def log_export(records):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}


def event(kind, second=0, /, **body):
    """One of Langfuse's ingestion events."""
    timestamp = (START + timedelta(seconds=second)).isoformat()
    return {"id": uuid.uuid4().hex, "type": kind, "timestamp": timestamp, "body": body}


def with_base64_ids(value):
    """The same request in protobuf's own JSON form."""
    if isinstance(value, list):
        return [with_base64_ids(member) for member in value]
    if not isinstance(value, dict):
        return value
    return {
        key: base64.b64encode(bytes.fromhex(member)).decode()
        if key in ("traceId", "spanId", "parentSpanId")
        else with_base64_ids(member)
        for key, member in value.items()
    }


def as_protobuf(request):
    message = json_format.ParseDict(with_base64_ids(request), ExportTraceServiceRequest())
    return message.SerializeToString()


class Tracing:
    """Sends spans to a project of its own, and reads them back."""

    def __init__(self, server):
        self.client = httpx.Client(base_url=server.url, timeout=120, trust_env=False)
        self.new_project()

    def new_project(self):
        self.slug = f"test-{uuid.uuid4().hex[:12]}"

    def post(self, body, headers=JSON, path="/v1/traces"):
        content = json.dumps(body) if isinstance(body, dict) else body
        headers = {"x-project-slug": self.slug, **headers}
        return self.client.post(path, content=content, headers=headers)

    def send(self, *spans, resource=None):
        """Every span must be stored. A warning, as of an unknown experiment, is allowed."""
        answer = self.post(export(list(spans), resource))
        assert answer.status_code == 200, answer.text
        assert "rejectedSpans" not in answer.json().get("partialSuccess", {})

    def send_logs(self, *records):
        answer = self.post(log_export(list(records)), path="/v1/logs")
        assert (answer.status_code, answer.json()) == (200, {})

    def send_events(self, *events):
        """Returns the errors."""
        answer = self.post({"batch": list(events)}, path="/api/public/ingestion")
        assert answer.status_code == 207, answer.text
        return answer.json()["errors"]

    def put(self, path, **body):
        self.send()
        return self.client.put(f"/api/v1/projects/{self.slug}{path}", json=body)

    def request(self, path, **parameters):
        return self.client.get(f"/api/v1/projects/{self.slug}{path}", params=parameters)

    def get(self, path, **parameters):
        return self.request(path, **parameters).raise_for_status().json()

    def trace(self, trace_id):
        return self.get(f"/traces/{quote(trace_id, safe='')}")

    def found(self, **filters):
        return [trace["trace_id"] for trace in self.get("/traces", **filters)["items"]]
