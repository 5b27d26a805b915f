"""Arrival order does not matter; twice equals once; what goes in comes out."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opengrade_app import jsontext
from opengrade_app.traces.conventions import lookup
from tests.otlp import DAY, PROTOBUF, START, as_protobuf, export, new_trace_id, span

# Each example starts a project or trace of its own.
sharing_a_client = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

numbers = st.integers(1, 6)
words = st.sampled_from(["alpha", "beta", "gamma"])
# Ids collide and parents are random, so these hold rival versions, cycles and orphans.
spans = st.builds(
    span,
    st.sampled_from(["a" * 32, "b" * 32]),
    numbers,
    st.fixed_dictionaries(
        {},
        optional={
            "input.value": words,
            "output.value": words,
            "user.id": words,
            "tag.tags": st.lists(words, max_size=2),
            "metadata": st.dictionaries(words, words).map(json.dumps),
            "llm.token_count.prompt": st.integers(0, 500),
            "llm.cost.total": st.floats(0, 1),
        },
    ),
    parent=st.none() | numbers,
    start=numbers.map(lambda seconds: START + timedelta(seconds=seconds)),
    ms=st.sampled_from([1000, 2000]),
    status=st.sampled_from([{}, {"code": 2, "message": "failed"}]),
)


def values(text):
    return st.recursive(
        st.none()
        | st.booleans()
        | st.integers(-(2**63), 2**63 - 1)
        | st.floats(allow_nan=False, allow_infinity=False)
        | text,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
        max_leaves=6,
    )


def everything(tracing):
    listed = tracing.get("/traces")["items"]
    details = [tracing.trace(trace["trace_id"]) for trace in listed]
    return {
        "traces": [{**trace, "updated_at": None} for trace in listed + details],
        "monitoring": tracing.get("/monitoring", bucket="1d", **DAY),
        "search": tracing.found(search="alpha"),
        "filter": tracing.found(tag="beta"),
    }


@sharing_a_client
@given(st.lists(spans, min_size=1, max_size=10), st.data())
def test_order_batching_and_repeats_do_not_matter(tracing, sent, data):
    tracing.new_project()
    tracing.send(*sent)
    at_once = everything(tracing)

    tracing.new_project()
    pending = data.draw(st.permutations(sent + data.draw(st.lists(st.sampled_from(sent)))))
    while pending:
        size = data.draw(st.integers(1, 4))
        tracing.send(*pending[:size])
        pending = pending[size:]
    assert everything(tracing) == at_once


@sharing_a_client
@given(st.dictionaries(st.text(), values(st.text()), max_size=5), st.text(), st.booleans())
def test_what_goes_in_comes_out(tracing, attributes, name, as_json):
    trace_id = new_trace_id()
    request = export([span(trace_id, 1, attributes, name=name)], attributes)
    tracing.post(request) if as_json else tracing.post(as_protobuf(request), PROTOBUF)
    (stored,) = tracing.trace(trace_id)["spans"]
    expected = jsontext.storable_value([name, attributes, attributes])
    assert [stored["name"], stored["attributes"], stored["resource"]] == expected


MAPPED = sorted(
    lookup.attributes_of([*lookup.COLUMN_FIELDS, *lookup.CONTENT_FIELDS])
    | {"retrieval.documents.0.document.score", "llm.input_messages.0.message.tool_calls.0.x"}
)
awkward = values(st.text(st.characters(exclude_categories=())) | st.sampled_from(["NaN", "1e999"]))


@settings(sharing_a_client, max_examples=150)
@given(st.dictionaries(st.sampled_from(MAPPED), awkward | awkward.map(json.dumps), min_size=8))
def test_a_span_is_stored_and_opens_whatever_its_known_attributes_hold(tracing, attributes):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 1, attributes))
    assert tracing.trace(trace_id)["spans"][0]["attributes"].keys() == attributes.keys()


def test_unstorable_text_and_awkward_numbers_spoil_nothing(tracing):
    trace_id = new_trace_id()
    attributes = {"a\0b": "cut:XX", "input.value": "nul\0", "metadata": {"ratio": float("nan")}}
    request = export([span(trace_id, 1, attributes | {"inf": float("-inf")}, name="na\0me")])
    body = as_protobuf(json.loads(json.dumps(request), parse_constant=str))
    assert tracing.post(body.replace(b"XX", "€".encode()[:2]), PROTOBUF).status_code == 200
    huge = {"big": 10**30 + 1, "metadata": '{"order": 9007199254740993}', "half": "\ud83d"}
    tracing.send(span(trace_id, 2, huge, parent=1))

    trace = tracing.trace(trace_id)
    first, second = (each["attributes"] for each in trace["spans"])
    assert (trace["name"], trace["input"]) == ("na\ufffdme", "nul\ufffd")
    assert (first["a\ufffdb"], first["inf"]) == ("cut:\ufffd", "-Infinity")
    assert (second["big"], second["half"]) == (10**30 + 1, "\ufffd")
    assert trace["metadata"] == {"ratio": "NaN", "order": 9007199254740993}


def test_the_version_that_ended_later_replaces_a_span(tracing):
    trace_id = new_trace_id()
    unfinished = span(trace_id, 1, {"input.value": "draft"}, endTimeUnixNano="0")
    tracing.send(unfinished)
    assert tracing.trace(trace_id)["duration_ms"] is None
    tracing.send(span(trace_id, 1, {"input.value": "final", "llm.token_count.total": 7}))
    settled = tracing.trace(trace_id)
    assert (settled["input"], settled["total_tokens"], settled["n_spans"]) == ("final", 7, 1)
    assert (tracing.found(search="draft"), tracing.found(search="final")) == ([], [trace_id])
    tracing.send(unfinished)
    assert tracing.trace(trace_id) == settled


def test_requests_that_overlap_at_the_same_moment_count_each_span_once(tracing):
    trace_ids = [new_trace_id() for _ in range(30)]
    # Large enough that each request has a transaction to itself.
    attributes = {"llm.token_count.total": 1, "padding": "x" * 20_000}

    def send(turn):
        in_order = trace_ids if turn % 2 else trace_ids[::-1]
        tracing.send(*(span(trace_id, turn // 2 + 1, attributes) for trace_id in in_order))

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(send, range(24)))
    listed = tracing.get("/traces")["items"]
    assert [(trace["n_spans"], trace["total_tokens"]) for trace in listed] == [(12, 12)] * 30


def test_small_requests_that_share_a_commit_each_get_their_own_answer(tracing):
    def send(turn):
        body = b"broken" if turn % 3 == 0 else export([span(new_trace_id())])
        return tracing.post(body).status_code

    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(send, range(150))) == [400, 200, 200] * 50
    assert tracing.get("/monitoring", **DAY)["n_traces"] == 100
