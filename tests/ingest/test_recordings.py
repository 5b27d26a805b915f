import json

import pytest

from tests.otlp import JSON, PROTOBUF

FRAMEWORKS = ["agno", "google", "langchain", "llama_index", "openai", "smolagents", "tinyagent"]
RECORDINGS = [
    "otlp_spec_example.json",
    "openinference_langchain_rag.pb",
    "openinference_langchain_rag.protojson.json",
    "vercel_ai_sdk_v6.json",
    *(f"any_agent_{framework}.json" for framework in FRAMEWORKS),
]


def replay(tracing, shared, name):
    body = (shared / "data" / "traces" / name).read_bytes()
    answer = tracing.post(body, PROTOBUF if name.endswith(".pb") else JSON)
    assert (answer.status_code, answer.content in (b"", b"{}")) == (200, True)
    return [tracing.trace(trace_id) for trace_id in tracing.found()]


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_is_stored_whole_and_once(tracing, shared, name):
    expected = json.loads((shared / "data" / "expected.json").read_text())["traces"]
    traces = replay(tracing, shared, name)
    tops = [span for trace in traces for span in trace["spans"] if span["depth"] == 0]
    assert {
        "traces": len(traces),
        "spans": sum(len(trace["spans"]) for trace in traces),
        "roots": sum(span["parent_span_id"] is None for span in tops),
        "parent_missing": sum(span["parent_span_id"] is not None for span in tops),
    } == expected[name.partition(".")[0]]
    assert replay(tracing, shared, name) == traces


def test_the_langchain_run_reads_the_same_in_both_encodings(tracing, shared):
    (trace,) = replay(tracing, shared, "openinference_langchain_rag.pb")
    assert replay(tracing, shared, "openinference_langchain_rag.protojson.json") == [trace]
    assert trace["input"] == "what was meta's revenue in Q4 2023"
    assert (trace["total_tokens"], trace["metadata"]["model"]) == (648, "gpt-3.5-turbo")
    by_kind = {span["kind"]: span for span in trace["spans"]}
    assert len(by_kind["RETRIEVER"]["documents"]) == 3
    answer = by_kind["LLM"]["output_messages"][0]["content"]
    assert tracing.get("/traces")["items"][0]["output"] == answer
