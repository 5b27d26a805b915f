import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import psycopg
from google.protobuf import json_format
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2

from opengrade_app.ingest.tasks import forget_early_logs
from tests.otlp import PROTOBUF, log, log_export, new_trace_id, span, with_base64_ids

CHAT = {"gen_ai.operation.name": "chat", "gen_ai.usage.input_tokens": 10}
CALL = {"id": "c1", "type": "function", "function": {"name": "look", "arguments": '{"at": 1}'}}


def conversation(trace_id):
    return [
        log(trace_id, 1, "gen_ai.system.message", {"content": "Be brief."}, at=1),
        log(trace_id, 1, "gen_ai.user.message", {"content": "Zebra?"}, at=2),
        log(trace_id, 1, "gen_ai.assistant.message", {"tool_calls": [CALL]}, at=3),
        log(trace_id, 1, "gen_ai.tool.message", {"content": "Striped", "id": "c1"}, at=4),
        log(trace_id, 1, "gen_ai.choice", {"index": 0, "message": {"content": "Yes."}}, at=5),
    ]


def turns(messages):
    return [(message["role"], message["content"]) for message in messages]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.integers(0, 6), max_size=4).flatmap(lambda x: st.permutations([*range(7), *x])))
def test_records_join_their_span_in_any_order_and_twice_equals_once(tracing, order):
    trace_id = new_trace_id()
    records = conversation(trace_id)
    versions = {5: span(trace_id, 1, CHAT, ms=50), 6: span(trace_id, 1, CHAT)}
    for step in order:
        tracing.send(versions[step]) if step in versions else tracing.send_logs(records[step])
    trace = tracing.trace(trace_id)
    (call,) = trace["spans"]
    assert (trace["input"], trace["output"], trace["total_tokens"]) == ("Zebra?", "Yes.", 10)
    assert turns(call["input_messages"]) == [
        ("system", "Be brief."),
        ("user", "Zebra?"),
        ("assistant", ""),
        ("tool", "Striped"),
    ]
    assert call["input_messages"][2]["tool_calls"][0]["arguments"] == {"at": 1}
    assert (len(call["events"]), call["attributes"], call["duration_ms"]) == (5, CHAT, 100)
    tracing.send_logs(*records)
    tracing.send(versions[6])
    assert tracing.trace(trace_id) == trace


def test_records_and_spans_sent_at_the_same_moment_never_miss_each_other(tracing):
    trace_ids = [new_trace_id() for _ in range(60)]
    with ThreadPoolExecutor(8) as pool:
        sending = [
            sent
            for trace_id in trace_ids
            for sent in (
                pool.submit(tracing.send_logs, *conversation(trace_id)),
                pool.submit(tracing.send, span(trace_id, 1, CHAT)),
            )
        ]
        for sent in sending:
            sent.result()
    assert sorted(tracing.found(search="zebra", limit=100)) == sorted(trace_ids)


def test_a_conversation_with_one_timestamp_keeps_its_order_and_its_repeats(tracing):
    trace_id = new_trace_id()
    said = [("user", "Yes"), ("assistant", "Sure?"), ("user", "Yes")]
    records = [log(trace_id, 1, f"gen_ai.{role}.message", {"content": text}) for role, text in said]
    tracing.send_logs(*records)
    tracing.send(span(trace_id, 1, CHAT))
    tracing.send_logs(*records)
    assert turns(tracing.trace(trace_id)["spans"][0]["input_messages"]) == said


def test_the_details_event_in_gzipped_protobuf_with_its_name_in_an_attribute(tracing):
    trace_id = new_trace_id()
    details = {
        "event.name": "gen_ai.client.inference.operation.details",
        "gen_ai.input.messages": [{"role": "user", "parts": [{"type": "text", "content": "a\0"}]}],
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 5,
    }
    request = with_base64_ids(log_export([log(trace_id, 1, "", attributes=details)]))
    message = json_format.ParseDict(request, logs_service_pb2.ExportLogsServiceRequest())
    tracing.send(span(trace_id, 1, CHAT))
    headers = {**PROTOBUF, "content-encoding": "gzip"}
    answer = tracing.post(gzip.compress(message.SerializeToString()), headers, "/v1/logs")
    assert (answer.status_code, answer.content) == (200, b"")
    trace = tracing.trace(trace_id)
    assert (trace["input"], trace["total_tokens"]) == ("a\ufffd", 15)


def test_other_records_are_refused_and_spoil_nothing(tracing):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 1, CHAT))
    others = [log(trace_id, 1, "", "Connected"), log("", 0, "gen_ai.choice")]
    answer = tracing.post(log_export([*others, *conversation(trace_id)]), path="/v1/logs")
    assert answer.json()["partialSuccess"]["rejectedLogRecords"] == "2"
    assert tracing.trace(trace_id)["output"] == "Yes."
    for body in (b"[1]", json.dumps({"resourceLogs": 1}).encode(), b"{"):
        assert tracing.post(body, path="/v1/logs").status_code == 400
    assert tracing.post(b"\xff", PROTOBUF, "/v1/logs").status_code == 400


def test_records_whose_span_never_comes_make_no_trace_and_are_forgotten(tracing, server, database):
    old, recent = new_trace_id(), new_trace_id()
    tracing.send_logs(*conversation(old), *conversation(recent))
    assert tracing.found() == []
    with psycopg.connect(server.database_url) as connection:
        aged = "UPDATE early_logs SET received_at = now() - interval '25 hours' WHERE trace_id = %s"
        connection.execute(aged, [old])
    forget_early_logs(timestamp=0)
    tracing.send(span(old, 1, CHAT), span(recent, 1, CHAT))
    assert tracing.found(search="zebra") == [recent]
