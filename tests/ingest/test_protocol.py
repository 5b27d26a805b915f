import base64
import gzip
import json
import uuid
import zlib

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Link

from opengrade_app import limits
from tests.otlp import JSON, PROTOBUF, as_protobuf, export, new_trace_id, span, with_base64_ids

GZIP = {"content-encoding": "gzip"}


def refusal(answer):
    """The message of a google.rpc.Status, which must be in the encoding of the request."""
    media_type = answer.headers["content-type"]
    assert answer.request.headers["content-type"].startswith(media_type)
    is_json = media_type == JSON["content-type"]
    return answer.json()["message"] if is_json else Status.FromString(answer.content).message


@pytest.mark.parametrize("compression", Compression)
def test_the_opentelemetry_sdk_exports_to_it(server, tracing, compression):
    exporter = OTLPSpanExporter(
        f"{server.url}/v1/traces", headers={"x-project-slug": tracing.slug}, compression=compression
    )
    resource = Resource({"service.version": "2.1", "deployment.environment.name": "staging"})
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    tracer = provider.get_tracer("shop", "1.0")
    with tracer.start_as_current_span("answer", attributes={"input.value": "Where is it?"}) as root:
        links = [Link(root.get_span_context())]
        with pytest.raises(KeyError), tracer.start_as_current_span("look up", links=links):
            raise KeyError("order")
    provider.shutdown()

    trace = tracing.trace(f"{root.get_span_context().trace_id:032x}")
    assert (trace["name"], trace["input"], trace["status"]) == ("answer", "Where is it?", "error")
    assert (trace["version"], trace["environment"]) == ("2.1", "staging")
    top, child = trace["spans"]
    assert child["parent_span_id"] == child["links"][0]["span_id"] == top["span_id"]
    assert child["events"][0]["attributes"]["exception.type"] == "KeyError"
    assert (child["scope"]["name"], child["scope"]["version"]) == ("shop", "1.0")


def test_one_id_in_every_spelling_is_one_trace(tracing):
    trace_id = "fbff" + new_trace_id()[4:]
    answers = [
        tracing.post(as_protobuf(export([span(trace_id, 10)])), PROTOBUF),
        tracing.post(export([span(trace_id.upper(), 11, parentSpanId="000000000000000A")])),
        tracing.post(with_base64_ids(export([span(trace_id, 12, parent=10)]))),
    ]
    assert [answer.content for answer in answers] == [b"", b"{}", b"{}"]
    assert tracing.found() == [trace_id]
    assert [each["depth"] for each in tracing.trace(trace_id.upper())["spans"]] == [0, 1, 1]


def test_enum_names_numeric_times_and_unknown_fields_are_read(tracing):
    trace_id = new_trace_id()
    odd = {"kind": "SPAN_KIND_CLIENT", "status": {"code": "STATUS_CODE_ERROR"}, "novel": [1]}
    tracing.send(span(trace_id, startTimeUnixNano=1772452799999999999, **odd))
    (stored,) = tracing.trace(trace_id)["spans"]
    assert (stored["otel_kind"], stored["status"]) == (3, "error")
    assert stored["start_time"] == "2026-03-02T11:59:59.999999Z"


def test_protobufs_own_field_names_are_read(tracing):
    one = {"trace_id": new_trace_id(), "span_id": "ab" * 8, "start_time_unix_nano": "5000"}
    one["attributes"] = [{"key": "my_key", "value": {"string_value": "my_value"}}]
    tracing.post({"resource_spans": [{"scope_spans": [{"spans": [one]}]}]})
    assert tracing.trace(one["trace_id"])["spans"][0]["attributes"] == {"my_key": "my_value"}


@pytest.mark.parametrize(
    ("encoding", "compress"),
    [
        ("GZIP", gzip.compress),
        ("gzip", lambda body: gzip.compress(body[:99]) + gzip.compress(body[99:])),
        ("deflate", zlib.compress),
        ("identity", lambda body: b"\xef\xbb\xbf" + body),
    ],
)
def test_compression_and_a_charset_are_accepted(tracing, encoding, compress):
    trace_id, text = new_trace_id(), "long " * 500_000
    body = json.dumps(export([span(trace_id, 1, {"input.value": text})])).encode()
    headers = {"content-type": "application/json; charset=utf-8", "content-encoding": encoding}
    assert tracing.post(compress(body), headers).json() == {}
    assert tracing.trace(trace_id)["input"] == text


@pytest.mark.parametrize(("body", "headers"), [(b"", PROTOBUF), (b"", JSON), (b"{}", JSON)])
def test_an_empty_request_is_a_success(tracing, body, headers):
    assert tracing.post(body, headers).status_code == 200


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        ({"traceId": "00" * 16}, "trace id"),
        ({"traceId": "abcd"}, "trace id"),
        ({"spanId": ""}, "span id"),
        ({"parentSpanId": "abcd"}, "parent id"),
        ({"startTimeUnixNano": "0", "endTimeUnixNano": "0"}, "start time"),
    ],
)
def test_a_bad_span_is_reported_and_the_rest_is_stored(tracing, flaw, words):
    trace_id = new_trace_id()
    request = export([span(trace_id, 1), span(trace_id, 2, **flaw)])
    in_json = tracing.post(request).json()["partialSuccess"]
    binary = tracing.post(as_protobuf(request), PROTOBUF).content
    in_protobuf = ExportTraceServiceResponse.FromString(binary).partial_success
    assert (in_json["rejectedSpans"], in_protobuf.rejected_spans) == ("1", 1)
    assert in_json["errorMessage"] == in_protobuf.error_message
    assert words in in_json["errorMessage"]
    assert tracing.trace(trace_id)["n_spans"] == 1


@pytest.mark.parametrize(
    ("body", "headers", "words"),
    [
        (b"\xff\xff\xff", PROTOBUF, "not an OTLP"),
        (b'{"resourceSpans": [', JSON, "not valid JSON"),
        (b"[" * 1000, JSON, "nested"),
        (b"3", JSON, "JSON object"),
        (b'{"resourceSpans": [3]}', JSON, "`resourceSpans` must be an array"),
        (b"plain", PROTOBUF | GZIP, "not compressed"),
        (gzip.compress(b"{}")[:-3], JSON | GZIP, "cut short"),
        (b"", PROTOBUF | {"x-project-id": "any"}, "not both"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_is_400_and_creates_no_project(tracing, body, headers, words):
    answer = tracing.post(body, headers)
    assert answer.status_code == 400
    assert words in refusal(answer)
    assert tracing.request("").status_code == 404


@pytest.mark.parametrize(
    "headers", [{"content-type": "text/plain"}, JSON | {"content-encoding": "br"}]
)
def test_other_encodings_are_415(tracing, headers):
    assert tracing.post(b"{}", headers).status_code == 415


def gzip_bomb():
    return gzip.compress(bytes(16 * limits.MIB)) * 64


def oversized():
    return [bytes(limits.MIB)] * (limits.BODY_BYTES // limits.MIB + 1)


def repeated_resource():
    spans = [span("ab" * 16, number) for number in range(1, 300)]
    return as_protobuf(export(spans, {"huge": "x" * limits.MIB}))


@pytest.mark.parametrize(
    ("build", "headers", "words"),
    [
        (gzip_bomb, PROTOBUF | GZIP, "after decompression"),
        (lambda: b"".join(oversized()), PROTOBUF, "64 MiB"),
        (lambda: iter(oversized()), PROTOBUF, "64 MiB"),
        (lambda: export([{}] * (limits.SPANS_PER_REQUEST + 1)), JSON, "smaller batches"),
        (repeated_resource, PROTOBUF, "resource"),
    ],
    ids=["bomb", "declared", "chunked", "spans", "resource"],
)
def test_too_much_is_413(tracing, build, headers, words):
    answer = tracing.post(build(), headers)
    assert answer.status_code == 413
    assert words in refusal(answer)


def test_the_project_comes_from_a_header_then_the_public_key_then_the_resource(api, tracing):
    by_id, by_key, by_resource = (f"p-{uuid.uuid4().hex}" for _ in range(3))
    project_id = api.post("/projects", json={"name": by_id}).json()["id"]
    basic = {"authorization": "Basic " + base64.b64encode(f"{by_key}:secret".encode()).decode()}
    named = {"openinference.project.name": by_resource.replace("p-", "P ")}
    for slug, headers, resource in [
        (by_id, {"x-project-id": project_id, **basic}, named),
        (f"客服-{by_id}", {"x-project-slug": f"客服 {by_id}".encode()}, named),
        (by_key, basic, named),
        (by_resource, {}, named),
        ("default", {}, {}),
    ]:
        trace_id = new_trace_id()
        request = export([span(trace_id)], resource)
        assert tracing.client.post("/v1/traces", json=request, headers=headers).status_code == 200
        assert api.get(f"/projects/{slug}/traces/{trace_id}").status_code == 200


def test_each_resource_goes_to_its_own_project(api, tracing):
    trace_id, slugs = new_trace_id(), [f"p-{uuid.uuid4().hex}" for _ in range(2)]
    sources = [
        export([span(trace_id, name=slug)], {"openinference.project.name": slug})["resourceSpans"][
            0
        ]
        for slug in slugs
    ]
    tracing.client.post("/v1/traces", json={"resourceSpans": sources})
    assert [api.get(f"/projects/{s}/traces/{trace_id}").json()["name"] for s in slugs] == slugs


def test_too_many_projects_in_one_request_are_413(api, tracing):
    slugs = [f"p-{uuid.uuid4().hex}" for _ in range(limits.PROJECTS_PER_REQUEST + 1)]
    exports = [export([span(new_trace_id())], {"openinference.project.name": s}) for s in slugs]
    sources = [each["resourceSpans"][0] for each in exports]
    assert tracing.client.post("/v1/traces", json={"resourceSpans": sources}).status_code == 413
    assert api.get(f"/projects/{slugs[0]}").status_code == 404


def test_an_unknown_project_id_is_404(tracing):
    headers = PROTOBUF | {"x-project-id": str(uuid.uuid4())}
    answer = tracing.client.post("/v1/traces", content=b"", headers=headers)
    assert answer.status_code == 404
    assert "no project" in refusal(answer)
