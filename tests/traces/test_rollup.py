import itertools
from datetime import timedelta

import pytest

from tests.otlp import START, new_trace_id, span, span_id


def tokens(count):
    return {"llm.token_count.prompt": count}


def later(seconds):
    return START + timedelta(seconds=seconds)


def test_a_parent_that_repeats_its_descendants_usage_is_not_added(tracing):
    for order in itertools.permutations(range(4)):
        trace_id = new_trace_id()
        spans = [
            span(trace_id, 1, tokens(300) | {"llm.cost.total": 0.3}),
            span(trace_id, 2, parent=1),
            span(trace_id, 3, tokens(100) | {"llm.cost.total": 0.1}, parent=2),
            span(trace_id, 4, tokens(200) | {"llm.cost.total": 0.2}, parent=2),
        ]
        for position in order:
            tracing.send(spans[position])
        trace = tracing.trace(trace_id)
        assert (trace["total_tokens"], trace["cost_usd"], trace["n_unpriced"]) == (300, 0.3, 0)


@pytest.mark.parametrize(
    ("parent", "children", "expected"),
    [
        ({}, [{}], (None, None, 0)),
        ({}, [tokens(5)], (5, None, 1)),
        ({}, [tokens("5") | {"llm.cost.total": 0}], (5, 0, 0)),
        ({}, [tokens(5), tokens(6) | {"llm.cost.prompt": 1, "llm.cost.completion": 2}], (11, 3, 1)),
        ({"llm.cost.total": 2}, [tokens(5)], (5, 2, 0)),
        (tokens(9), [tokens(0)], (9, None, 1)),
        ({}, [tokens(-1), tokens("many"), tokens(10**20)], (None, None, 0)),
    ],
)
def test_what_is_unknown_is_null_and_counted_as_unpriced(tracing, parent, children, expected):
    trace_id = new_trace_id()
    below = [span(trace_id, number, child, parent=1) for number, child in enumerate(children, 2)]
    tracing.send(span(trace_id, 1, parent), *below)
    trace = tracing.trace(trace_id)
    assert (trace["total_tokens"], trace["cost_usd"], trace["n_unpriced"]) == expected


def test_the_tree_mends_when_the_parent_comes(tracing):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 2, {"input.value": "inner"}, parent=1, start=later(1)))
    orphaned = tracing.trace(trace_id)
    assert (orphaned["name"], orphaned["spans"][0]["depth"]) == ("step 2", 0)
    tracing.send(span(trace_id, 1, {"input.value": "outer"}, ms=5000))
    mended = tracing.trace(trace_id)
    assert (mended["name"], mended["input"], mended["duration_ms"]) == ("step 1", "outer", 5000)
    assert [each["depth"] for each in mended["spans"]] == [0, 1]
    assert mended["updated_at"] != orphaned["updated_at"]
    assert tracing.found() == [trace_id]


def test_cycles_lose_no_span(tracing):
    trace_id = new_trace_id()
    parents = {1: 3, 2: 3, 3: 2, 4: 4}
    tracing.send(*(span(trace_id, n, tokens(1), parent=parent) for n, parent in parents.items()))
    trace = tracing.trace(trace_id)
    shape = [(int(each["span_id"]), each["depth"]) for each in trace["spans"]]
    assert (shape, trace["total_tokens"]) == ([(3, 0), (1, 1), (2, 1), (4, 0)], 3)


def test_a_chain_deeper_than_the_stack_opens(tracing):
    trace_id = new_trace_id()
    tracing.send(*(span(trace_id, n + 1, tokens(1), parent=n or None) for n in range(20_000)))
    outline = tracing.get(f"/traces/{trace_id}/outline")
    assert (outline["spans"][-1]["depth"], outline["total_tokens"]) == (19_999, 1)
    assert tracing.trace(trace_id)["spans"][-1]["depth"] == 19_999


def test_a_silent_root_speaks_through_its_first_and_last_child(tracing):
    trace_id = new_trace_id()
    tracing.send(
        span(trace_id, 1),
        span(trace_id, 2, {"input.value": "question", "output.value": "documents"}, parent=1),
        span(trace_id, 3, {"input.value": "x", "output.value": "answer"}, parent=1, start=later(1)),
    )
    outline = tracing.get(f"/traces/{trace_id}/outline")
    assert (outline["input"], outline["output"]) == ("question", "answer")
    assert (outline["input_span_id"], outline["output_span_id"]) == (span_id(2), span_id(3))


def test_an_inner_steps_output_is_not_the_answer_of_a_root_that_gave_none(tracing):
    trace_id = new_trace_id()
    step = span(trace_id, 2, {"output.value": "tool result"}, parent=1)
    tracing.send(span(trace_id, 1, {"input.value": "question"}), step)
    assert tracing.trace(trace_id)["output"] is None


def test_tags_and_metadata_are_merged_and_the_root_wins(tracing):
    trace_id = new_trace_id()
    root = {"tag.tags": ["b"], "metadata": '{"tier": "gold"}', "opengrade.version": "own"}
    child = {
        "tag.tags": '["a", "b"]',
        "metadata": '{"tier": "lead", "steps": [1]}',
        "session.id": 7,
        "llm.model_name": "small",
        "llm.provider": "acme",
    }
    resource = {"service.version": "shared", "deployment.environment": "prod"}
    tracing.send(span(trace_id, 2, child, parent=1), span(trace_id, 1, root), resource=resource)
    trace = tracing.trace(trace_id)
    assert (trace["tags"], trace["session_id"]) == (["a", "b"], "7")
    assert (trace["version"], trace["environment"]) == ("own", "prod")
    assert trace["metadata"] == {"tier": "gold", "steps": [1], "model": "small", "provider": "acme"}


@pytest.mark.parametrize(
    ("sent", "preview"),
    [
        ("  two\n\nlines ", "two lines"),
        ("x" * 500, "x" * 199 + "…"),
        ('{"k": 3, "question": "Why?"}', "Why?"),
        ('{"messages": [{"content": "old"}, {"role": "user", "content": "new"}]}', "new"),
        ('{"cut": "of', '{"cut": "of'),
        ("see data:image/png;base64,AAAA== here", "see [image/png] here"),
    ],
)
def test_the_list_has_a_preview_and_the_detail_what_was_sent(tracing, sent, preview):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 1, {"input.value": sent}))
    assert tracing.get("/traces")["items"][0]["input"] == preview
    assert tracing.trace(trace_id)["input"] == sent
