import json

import httpx
import psycopg
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opengrade_app.ingest.langfuse import observations
from opengrade_app.ingest.mapping import to_records
from opengrade_app.price_overrides.price_list import PriceList
from tests.otlp import DAY, START, event, new_trace_id, span
from tests.support import OPERATOR_KEY, Server

sharing_a_client = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def at(second):
    return f"2026-03-02T12:00:{second:02}Z"


def story(trace_id):
    call = {"id": "g", "traceId": trace_id}
    return [
        event(
            "trace-create",
            0,
            id=trace_id,
            timestamp=at(0),
            name="draft",
            input="Why?",
            tags=["b"],
            environment="prod",
            metadata={"plan": "free", "user": {"age": 3}, "gone": {"soon": 1}},
        ),
        event(
            "trace-create",
            5,
            id=trace_id,
            timestamp=at(5),
            name="chat",
            input=None,
            output="Because.",
            tags=["a"],
            environment="test",
            metadata={"plan": "gold", "user": {"order": 9007199254740993}, "gone": 0},
        ),
        event("trace-create", 6, id=trace_id, tags=[], metadata={}, userId="ada"),
        # Stamped after its own update, as a large create can be.
        event("generation-create", 4, **call, name="ask", startTime=at(1), model="old", input="Hm"),
        event("generation-update", 2, **call, startTime=at(2), model="gpt-4.1", output="First"),
        event("span-update", 3, **call, endTime=at(3), output="Last", usage={"input": 1000}),
        event("event-create", 2, id="e", traceId=trace_id, parentObservationId="g", level="ERROR"),
        event("score-create", 7, id="s", traceId=trace_id, name="liked", value=0),
    ]


@settings(sharing_a_client, max_examples=30)
@given(
    st.lists(st.integers(0, 7), max_size=4).flatmap(lambda x: st.permutations([*range(8), *x])),
    st.integers(1, 5),
)
def test_events_merge_alike_in_any_order_and_batching(tracing, order, size):
    trace_id = f"order {new_trace_id()}"
    events = story(trace_id)
    for start in range(0, len(order), size):
        assert tracing.send_events(*(events[n] for n in order[start : start + size])) == []
    trace = tracing.trace(trace_id)
    fields = ("name", "input", "output", "tags", "environment", "user_id", "start_time", "status")
    expected = ["chat", "Why?", "Because.", ["a", "b"], "prod", "ada", at(0), "error"]
    assert [trace[field] for field in fields] == expected
    assert trace["metadata"] == {
        "plan": "gold",
        "user": {"age": 3, "order": 9007199254740993},
        "gone": 0,
        "model": "gpt-4.1",
    }
    shape = [(one["kind"], one["depth"], one["duration_ms"]) for one in trace["spans"]]
    assert shape == [("TRACE", 0, 3000), ("LLM", 1, 2000), ("EVENT", 2, 0)]
    assert (trace["spans"][1]["output"], trace["cost_usd"]) == ("Last", 0.002)
    assert [(score["name"], score["label"]) for score in trace["scores"]] == [("liked", "FAIL")]
    assert tracing.send_events(*events[:7]) == []
    assert tracing.trace(trace_id) == trace


def test_of_events_with_one_timestamp_the_later_in_the_batch_wins(tracing):
    tracing.send_events(*(event("trace-create", id="t", output=text) for text in ("z", "a")))
    assert tracing.trace("t")["output"] == "a"


@pytest.mark.parametrize("trace_id", ["a/b/outline", "50% off?#&", "订单 7", "A" * 200, "a%2Fb"])
def test_any_text_can_be_a_trace_id(tracing, trace_id):
    step = event("span-create", id=trace_id, traceId=trace_id, input="hello")
    assert tracing.send_events(event("trace-create", id=trace_id), step) == []
    assert tracing.found() == tracing.found(search=trace_id) == [trace_id]
    trace = tracing.trace(trace_id)
    assert (trace["trace_id"], trace["input"], trace["n_spans"]) == (trace_id, "hello", 2)
    score = {"trace_id": trace_id, "name": "n", "value": 1}
    path = f"/api/v1/projects/{tracing.slug}/trace-scores"
    assert tracing.client.post(path, json={"scores": [score]}).status_code == 202


def test_an_invalid_event_is_named_and_costs_the_others_nothing(tracing):
    bad = [
        event("span-update", id="lost"),
        event("span-create", id="s", traceId="t", startTime="yesterday"),
        event("trace-create", id=".."),
        event("prompt-create", id="p"),
        event("score-create", traceId="t", name="n"),
        event("score-create", sessionId="chat", name="n", value=1),
        {**event("trace-create", id="t"), "timestamp": None},
        {"id": "bodiless", "type": "trace-create"},
    ]
    good = [event("trace-create", id="t", input="nul\0"), event("sdk-log", log="hi")]
    answer = tracing.post({"batch": [*bad, *good]}, path="/api/public/ingestion").json()
    assert {error["id"] for error in answer["errors"]} == {one["id"] for one in bad}
    assert answer["successes"] == [{"id": one["id"], "status": 201} for one in good]
    assert tracing.trace("t")["input"] == "nul\ufffd"
    for body in (b"", b"[]", b'{"batch": 1}'):
        assert tracing.post(body, path="/api/public/ingestion").status_code == 400


scalars = st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.just(at(1))
anything = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4
)
FIELDS = [*sorted(observations.FIELDS), "type", "parentObservationId", "startTime", "value"]


@settings(sharing_a_client, max_examples=100)
@given(
    st.sampled_from(["trace-create", "generation-update", "observation-create", "score-create"]),
    st.dictionaries(st.sampled_from(FIELDS), anything, min_size=4),
)
def test_an_event_is_stored_or_refused_whatever_its_fields_hold(tracing, kind, body):
    trace_id = new_trace_id()
    tracing.send_events(event("trace-create", id=trace_id))
    tracing.send_events(event(kind, **body, id=trace_id, traceId=trace_id))
    assert tracing.trace(trace_id)["trace_id"] == trace_id


def test_a_trace_has_settled_once_it_is_answered_and_nothing_is_open(tracing, server):
    def has_ended():
        with psycopg.connect(server.database_url) as connection:
            query = "SELECT root_ended FROM traces WHERE trace_id = %s"
            return connection.execute(query, [trace_id]).fetchone()[0]

    trace_id = new_trace_id()
    step = {"id": "s", "traceId": trace_id}
    tracing.send_events(
        event("trace-create", id=trace_id, output="a"), event("span-create", **step)
    )
    assert not has_ended()
    tracing.send_events(event("span-update", **step, endTime=at(1)))
    assert has_ended()


def test_tags_sent_as_an_event_reach_a_trace_sent_over_otlp(tracing):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 1, {"input.value": "Why?", "output.value": "Because."}))
    tracing.send_events(event("trace-create", 50, id=trace_id.upper(), tags=["late"]))
    (trace,) = tracing.get("/traces")["items"]
    shown = [trace[field] for field in ("name", "tags", "input", "output", "duration_ms")]
    assert shown == ["step 1", ["late"], "Why?", "Because.", 100]


def test_scores_come_as_one_object_or_as_an_array(tracing):
    def post(body):
        return tracing.client.post("/api/public/scores", json=body, auth=(tracing.slug, "any"))

    score = {"traceId": "t", "name": "right", "value": True, "comment": "x" * 5000}
    one = post({**score, "id": "s1"})
    assert (one.status_code, one.json()) == (200, {"id": "s1"})
    several = post([{**score, "name": "tone", "value": "calm", "source": "ANNOTATION"}])
    assert (several.status_code, several.json()) == (202, {"message": "Accepted"})
    mixed = post([{**score, "name": "fast", "value": 0.5}, {"name": "nothing"}, 3])
    assert (mixed.status_code, mixed.json()["accepted"], mixed.json()["rejected"]) == (207, 1, 2)
    assert post({**score, "value": "high", "dataType": "NUMERIC"}).status_code == 400
    tracing.send_events(event("trace-create", id="t"))
    assert [
        (one["name"], one["source"], one["value"], one["text_value"], len(one["explanation"]))
        for one in tracing.trace("t")["scores"]
    ] == [
        ("fast", "sdk", 0.5, None, 4000),
        ("right", "sdk", 1, None, 4000),
        ("tone", "human", None, "calm", 4000),
    ]


def test_with_keys_on_and_the_database_in_another_zone(tmp_path):
    variables = {"OPENGRADE_API_KEY": OPERATOR_KEY, "PGTZ": "Asia/Tokyo"}
    with (
        Server(tmp_path, "--no-ui", **variables) as server,
        httpx.Client(trust_env=False) as client,
    ):
        late = event("trace-create", id="t", timestamp="2026-03-03T07:30:00+08:00")
        for secret, status in (("wrong", 401), (OPERATOR_KEY, 207)):
            client.auth = ("pk-lf-shop", secret)
            answer = client.post(f"{server.url}/api/public/ingestion", json={"batch": [late]})
            assert answer.status_code == status
        project = f"{server.url}/api/v1/projects/pk-lf-shop"
        assert client.get(f"{project}/traces/t").json()["start_time"] == "2026-03-02T23:30:00Z"
        query = {**DAY, "bucket": "1d", "timezone": "Asia/Singapore"}
        days = client.get(f"{project}/monitoring", params=query).json()["traffic"]
        assert [day["n_traces"] for day in days] == [0, 1]


def test_an_observation_from_langfuses_api_maps_without_a_server():
    observation = {
        "id": "o",
        "traceId": "t",
        "parentObservationId": "elsewhere",
        "isRootObservation": True,
        "type": "GENERATION",
        "startTime": at(0),
        "traceName": "chat",
        "input": '[{"role": "user", "content": "Hi"}]',
        "model": "mine",
        "usageDetails": {"input": 3, "output": 2, "total": 5},
        "costDetails": {},
        "totalCost": 0,
    }
    (record,) = to_records([observations.to_draft(observation)], PriceList({}))
    assert (record.kind, record.start_time, record.may_be_root) == ("LLM", START, True)
    assert (record.trace_name, record.total_tokens, record.cost_usd) == ("chat", 5, None)


RECORDED = {
    "claude-agent": ("What's the weather like in Berlin and New York?", "Great! Here's", 266),
    "koog": ("Greet and say goodbye", "Hello my darling Bob! And, bye", 340),
    "microsoft-agent": ("What's the weather in Tokyo?", "Current conditions in Tokyo", 399),
    "pydantic-ai-2025": ("What is Langfuse?", "Langfuse is a tool", 127),
    "pydantic-ai-tools": ("programming", '{"joke":"Why do programmers', 1524),
    "pydantic-ai-with-gemini": ("what is 1+1?", '{"answer": "2"', 199),
    "vercel-aisdk": ("What is the weather like today", "getWeather(", 147),
    "vertex-ai": ("What is Langfuse?", "**Langfuse** is an", 2023),
}


@pytest.mark.parametrize("framework", RECORDED)
def test_a_trace_as_langfuse_stored_it_reads_as_question_and_answer(tracing, shared, framework):
    lines = (shared / "data/traces/langfuse_observations.jsonl").read_text().splitlines()
    (recorded,) = (one for one in map(json.loads, lines) if one["framework"].startswith(framework))
    events = [
        event("observation-create", **observation, traceId=recorded["trace_id"])
        for observation in recorded["observations"]
    ]
    assert tracing.send_events(*events) == []
    (trace,) = tracing.get("/traces")["items"]
    question, answer, tokens = RECORDED[framework]
    read = trace["input"][: len(question)], trace["output"][: len(answer)], trace["total_tokens"]
    assert (*read, trace["n_unpriced"]) == (question, answer, tokens, 0)
