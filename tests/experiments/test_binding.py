import itertools
import uuid

import pytest

from tests.offline import UNKNOWN, body

START_NS = 1_750_000_000 * 10**9


def span(trace_id, number, kind, attributes, *, parent=None, at=0, ms=10, error=None):
    attributes = {"openinference.span.kind": kind, **attributes}
    kinds = {int: "intValue", float: "doubleValue", str: "stringValue"}
    return {
        "traceId": trace_id,
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": kind.lower(),
        "startTimeUnixNano": str(START_NS + at * 10**6),
        "endTimeUnixNano": str(START_NS + (at + ms) * 10**6),
        "status": {"code": 2, "message": error} if error else {},
        "attributes": [
            {"key": key, "value": {kinds[type(value)]: value}} for key, value in attributes.items()
        ],
    }


def naming(experiment, item, repeat=None):
    names = {"opengrade.experiment_id": experiment["id"], "opengrade.dataset_item_id": item["id"]}
    return names if repeat is None else names | {"opengrade.repeat": repeat}


def answering(output, names=None, **options):
    return span(uuid.uuid4().hex, 1, "CHAIN", {"output.value": output, **(names or {})}, **options)


def rag_trace(names):
    trace_id = uuid.uuid4().hex
    found = {"retrieval.documents.0.document.id": "d1", "retrieval.documents.1.document.id": "d2"}
    used = {"llm.token_count.total": 30, "llm.cost.total": 0.25, "output.value": "draft"}
    return [
        span(trace_id, 1, "CHAIN", {"input.value": "q0", "output.value": "a0", **names}, ms=250),
        span(trace_id, 2, "RETRIEVER", found, parent=1, at=1),
        span(trace_id, 3, "LLM", used, parent=1, at=20),
    ]


RAG_CONTEXT = {
    "documents": [{"id": "d1", "text": ""}, {"id": "d2", "text": ""}],
    "latency_ms": 250,
    "total_tokens": 30,
    "cost_usd": 0.25,
}


@pytest.fixture
def send(lab, server):
    def post(*spans):
        request = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
        headers = {"X-Project-Id": lab.project["id"]}
        return body(lab.api.post(f"{server.url}/v1/traces", json=request, headers=headers))

    return post


@pytest.fixture
def trial(lab):
    dataset = lab.dataset(1)
    return lab.experiment(dataset), dataset["items"][0]


def graded_outputs(lab, experiment):
    arrived = lab.get(experiment, "outputs")
    lab.evaluate(experiment)
    assert lab.get(experiment, "outputs") == arrived
    return arrived


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_spans_become_an_output_in_any_order_and_twice_equals_once(lab, send, trial, order):
    experiment, item = trial
    spans = rag_trace(naming(experiment, item, 2))
    for index in order:
        send(spans[index])
    [output] = graded_outputs(lab, experiment)
    assert (output["actual_output"], output["context"]) == ("a0", RAG_CONTEXT)
    assert (output["repeat"], output["trace_id"]) == (2, spans[0]["traceId"])
    send(*spans)
    assert graded_outputs(lab, experiment) == [output]
    assert [run["stale"] for run in lab.get(experiment, "runs")] == [False, False]


@pytest.mark.parametrize("trace_first", [True, False])
def test_an_output_that_names_only_a_trace_is_graded_from_it(lab, send, trace_first):
    item = {"input": "q0", "expected_output": "a0", "metadata": {"expected_doc_ids": ["d2"]}}
    dataset = lab.dataset([item])
    experiment, spans = lab.experiment(dataset), rag_trace({})
    output = {"dataset_item_id": dataset["items"][0]["id"], "trace_id": spans[0]["traceId"].upper()}
    steps = [lambda: send(*spans), lambda: body(lab.put_outputs(experiment, output))]
    for step in steps if trace_first else reversed(steps):
        step()
    lab.evaluate(experiment, lab.evaluator(), lab.evaluator("mrr"))
    means = {name: row["mean_score"] for name, row in lab.totals(experiment).items()}
    assert means == {"exact_match": 1, "mrr": 0.5}


def test_a_trace_that_has_not_arrived_fails_its_item_and_says_so(lab, send, trial):
    experiment, item = trial
    late = answering("a0")
    lab.put_outputs(experiment, {"dataset_item_id": item["id"], "trace_id": late["traceId"]})
    [result] = lab.evaluate(experiment)["runs"][0]["results"]
    assert result["label"] == "FAIL" and "has not arrived" in result["explanation"]
    send(late)
    assert lab.get(experiment, "summary")["stale_evaluators"] == ["exact_match"]
    assert lab.evaluate(experiment)["runs"][0]["status"] == "passed"
    assert [run["stale"] for run in lab.get(experiment, "runs")] == [True, False]


@pytest.mark.parametrize("trace_first", [True, False])
def test_what_the_caller_sends_wins_over_the_trace(lab, send, trial, trace_first):
    experiment, item = trial
    own = {"dataset_item_id": item["id"], "actual_output": "own", "context": {"latency_ms": 1}}
    steps = [
        lambda: send(*rag_trace(naming(experiment, item))),
        lambda: lab.put_outputs(experiment, own),
    ]
    for step in steps if trace_first else reversed(steps):
        step()
    [output] = graded_outputs(lab, experiment)
    assert (output["actual_output"], output["context"]) == ("own", RAG_CONTEXT | {"latency_ms": 1})


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_of_two_tries_the_later_counts_unless_the_caller_names_one(lab, send, trial, order):
    experiment, item = trial
    names = naming(experiment, item)
    tries = [answering("first", names), answering("retry", names, at=100)]
    for index in order:
        send(tries[index])
        [output] = graded_outputs(lab, experiment)
    assert output["actual_output"] == "retry"
    lab.put_outputs(experiment, {"dataset_item_id": item["id"], "trace_id": tries[0]["traceId"]})
    assert graded_outputs(lab, experiment)[0]["actual_output"] == "first"


def test_one_trace_can_hold_a_chain_for_each_item(lab, send):
    dataset, trace_id = lab.dataset(2), uuid.uuid4().hex
    experiment = lab.experiment(dataset)
    spans = [span(trace_id, 1, "CHAIN", {"output.value": "done"}, ms=900)]
    for n, item in enumerate(dataset["items"]):
        attributes = {"output.value": f"a{n}", **naming(experiment, item)}
        spans.append(span(trace_id, 10 + n, "CHAIN", attributes, parent=1, at=n * 100, ms=50))
        used = {"llm.token_count.total": n + 1}
        spans.append(span(trace_id, 20 + n, "LLM", used, parent=10 + n, at=n * 100))
    send(*spans)
    assert [
        (each["actual_output"], each["context"]) for each in graded_outputs(lab, experiment)
    ] == [
        ("a0", {"latency_ms": 50, "total_tokens": 1}),
        ("a1", {"latency_ms": 50, "total_tokens": 2}),
    ]


def test_a_failed_root_fails_the_item_and_a_failed_tool_only_its_call(lab, send, trial):
    experiment, item = trial
    recovered = answering("a0", naming(experiment, item, 0))
    tool = span(recovered["traceId"], 2, "TOOL", {"tool.name": "search"}, parent=1, error="503")
    send(recovered, tool, answering("a0", naming(experiment, item, 1), error="Crashed"))
    matched, tools = lab.evaluate(experiment, lab.evaluator(), lab.evaluator("tool_call_success"))[
        "runs"
    ]
    assert [each["label"] for each in matched["results"]] == ["PASS", "FAIL"]
    assert tools["results"][0]["label"] == "FAIL"


def test_spans_that_name_no_item_of_the_experiment_are_kept_and_not_bound(lab, send, trial):
    experiment, item = trial
    unknown = {"id": UNKNOWN}
    for names in (
        naming(experiment, unknown),
        naming(unknown, item),
        naming(experiment, item, 100),
    ):
        stray = answering("a0", names)
        warning = send(stray)["partialSuccess"]
        assert "is no output" in warning["errorMessage"] and "rejectedSpans" not in warning
        assert lab.api.get(f"{lab.path}/traces/{stray['traceId']}").status_code == 200
    assert graded_outputs(lab, experiment) == []
