"""Schemathesis against every route in the OpenAPI document: no input may cause a 5xx."""

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.offline import Lab
from tests.otlp import export, new_trace_id, span
from tests.support import Server

# These would point the server at a generated address, or end the project that the rest need.
LEFT_OUT = [("PUT", "/settings/llm"), ("POST", "/settings/llm/test"), ("DELETE", "{project_id}")]
GENERATED_ADDRESSES = ["webhook_url"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its own server, because generated input changes settings and leaves rubbish."""
    with Server(tmp_path_factory.mktemp("fuzzed"), "--no-ui") as running:
        yield running


@pytest.fixture(scope="module")
def api(server):
    with httpx.Client(base_url=f"{server.url}/api/v1", timeout=120, trust_env=False) as client:
        yield client


def real_ids(server, api):
    """Without these, nearly every request would end at a 404."""
    lab = Lab(api)
    dataset, evaluator = lab.dataset(6), lab.evaluator()
    baseline, candidate = (lab.experiment(dataset, [answer] * 6) for answer in ("a0", "a1"))
    runs = [lab.evaluate(each, evaluator)["runs"][0] for each in (baseline, candidate)]
    trace_id = new_trace_id()
    headers = {"X-Project-Id": lab.project["id"]}
    traces = export([span(trace_id)])
    api.post(f"{server.url}/v1/traces", json=traces, headers=headers).raise_for_status()
    return {
        "project_id": lab.project["id"],
        "dataset_id": dataset["id"],
        "dataset_item_id": dataset["items"][0]["id"],
        "evaluator_id": evaluator["id"],
        "evaluator_ids": [evaluator["id"]],
        "experiment_id": candidate["id"],
        "baseline_id": baseline["id"],
        "baseline_experiment_id": baseline["id"],
        "run_id": runs[0]["id"],
        "trace_id": trace_id,
        "app_config_id": lab.create("app-configs", name="config")["id"],
        "metrics_set_id": api.post(f"{lab.path}/metrics-pack/ensure").json()["id"],
    }


def with_ids(value, ids):
    if isinstance(value, list):
        return [with_ids(item, ids) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {name: item for name, item in value.items() if name not in GENERATED_ADDRESSES}
    return {name: ids.get(name, with_ids(item, ids)) for name, item in kept.items()}


def server_errors(operation, ids, examples):
    found = []

    @settings(max_examples=examples, phases=[Phase.generate], suppress_health_check=[*HealthCheck])
    @given(st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode))
    def send(case):
        case.path_parameters = with_ids(dict(case.path_parameters), ids)
        case.body = with_ids(case.body, ids)
        answer = case.call(timeout=120)
        if answer.status_code >= 500:
            found.append(case.as_curl_command())

    send()
    return found[:1]


@pytest.mark.parametrize("examples", [4, pytest.param(40, marks=pytest.mark.slow)])
def test_no_input_causes_a_server_error(server, api, examples):
    ids = real_ids(server, api)
    document = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    operations = [
        operation
        for operation in (result.ok() for result in document.get_all_operations())
        if not any(
            operation.method.upper() == method and operation.path.endswith(path)
            for method, path in LEFT_OUT
        )
    ]
    assert len(operations) > 50
    operations.sort(key=lambda operation: operation.method.upper() == "DELETE")
    errors = [error for each in operations for error in server_errors(each, ids, examples)]
    assert errors == [], server.output
