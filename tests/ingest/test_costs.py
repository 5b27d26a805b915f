import itertools
import json

import psycopg
import pytest

from opengrade_app import limits
from tests.otlp import event, new_trace_id, span

PRICE = {"model": "Acme-1", "input": 2, "cache_read": 0.2, "output": 8}
GENAI = {"gen_ai.request.model": "acme-1", "gen_ai.usage.output_tokens": 100}
OPENAI = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 800},
}


def langfuse(**usage):
    details = {"model.name": "acme-1", "usage_details": json.dumps(usage)}
    return {f"langfuse.observation.{name}": value for name, value in details.items()}


def call(model, prompt=1000, **more):
    return {"llm.model_name": model, "llm.token_count.prompt": prompt, **more}


def cost_of(tracing, attributes):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 1, attributes))
    return tracing.trace(trace_id)["cost_usd"]


SPELLINGS = {
    "OpenInference": {
        **call("acme-1"),
        "llm.token_count.completion": 100,
        "llm.token_count.prompt_details.cache_read": 800,
    },
    "GenAI": {
        **GENAI,
        "gen_ai.usage.input_tokens": 1000,
        "gen_ai.usage.cache_read.input_tokens": 800,
    },
    "OpenLLMetry": {
        **GENAI,
        "gen_ai.usage.prompt_tokens": 1000,
        "gen_ai.usage.cache_read_input_tokens": 800,
    },
    "Anthropic's own count": {
        **GENAI,
        "gen_ai.usage.input_tokens": 200,
        "gen_ai.usage.total_tokens": 300,
        "gen_ai.usage.cache_read_input_tokens": 800,
    },
    "Pydantic AI": {
        **GENAI,
        "gen_ai.usage.input_tokens": "1000",
        "gen_ai.usage.details.cache_read_tokens": "800",
    },
    "Vercel, which writes two conventions": {
        **GENAI,
        "gen_ai.usage.input_tokens": 1000,
        "ai.usage.inputTokens": 1000,
        "ai.usage.outputTokens": 100,
        "ai.usage.cachedInputTokens": 800,
    },
    "MLflow": {
        "mlflow.llm.model": '"acme-1"',
        "mlflow.chat.tokenUsage": json.dumps(
            {"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 800}
        ),
    },
    "Langfuse": langfuse(input=200, input_cached_tokens=800, output=60, output_reasoning=40),
    "Langfuse, with a total": langfuse(input=1000, input_cache_read=800, output=100, total=1100),
    "Langfuse, as OpenAI": langfuse(**OPENAI),
    "Langfuse, as Anthropic": langfuse(
        input_tokens=200, cache_read_input_tokens=800, output_tokens=100
    ),
}


@pytest.mark.parametrize("convention", [*SPELLINGS, "Langfuse's events"])
def test_cached_tokens_count_once_and_cost_less(tracing, convention):
    trace_id = new_trace_id()
    assert tracing.put("/prices", **PRICE).status_code == 200
    if convention in SPELLINGS:
        tracing.send(span(trace_id, 1, SPELLINGS[convention]))
    else:
        body = {"id": "g", "traceId": trace_id, "model": "acme-1", "usageDetails": OPENAI}
        tracing.send_events(event("generation-create", **body))
    trace = tracing.trace(trace_id)
    figures = [trace[name] for name in ("prompt_tokens", "total_tokens", "cost_usd", "n_unpriced")]
    assert figures == [1000, 1100, 0.00136, 0]
    assert trace["spans"][0]["cache_read_tokens"] == 800


def test_cached_tokens_that_only_the_total_includes_are_not_priced_as_output(tracing):
    tracing.put("/prices", **PRICE)
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 800, "total_tokens": 1900}
    attributes = GENAI | {f"gen_ai.usage.{name}": count for name, count in usage.items()}
    assert cost_of(tracing, attributes) == 0.00296


def test_an_agent_that_repeats_its_calls_is_counted_and_priced_once(tracing):
    for order in itertools.permutations(range(3)):
        trace_id = new_trace_id()
        spans = [
            span(trace_id, 1, call("gpt-4o", 300)),
            span(trace_id, 2, call("gpt-4.1", 100), parent=1),
            span(trace_id, 3, call("gpt-4.1", 200), parent=1),
        ]
        for position in order:
            tracing.send(spans[position])
        trace = tracing.trace(trace_id)
        assert (trace["total_tokens"], trace["cost_usd"]) == (300, 0.0006)


@pytest.mark.parametrize(("stated", "expected"), [(0.5, 0.5), (0, 0.002)])
def test_a_cost_stated_above_a_call_replaces_our_estimate(tracing, stated, expected):
    trace_id = new_trace_id()
    below = span(trace_id, 2, call("gpt-4.1"), parent=1)
    tracing.send(span(trace_id, 1, {"llm.cost.total": stated}), below)
    trace = tracing.trace(trace_id)
    assert trace["cost_usd"] == expected
    assert [one["cost_is_estimate"] for one in trace["spans"]] == [False, True]


@pytest.mark.parametrize(
    "attributes",
    [
        call("nobodys-model"),
        call("llama-3.3-70b-versatile", **{"llm.system": "openai", "server.address": "localhost"}),
        {"llm.model_name": "gpt-4.1", "llm.token_count.total": 50},
    ],
)
def test_an_unknown_cost_is_unpriced_and_never_zero(tracing, attributes):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 1, attributes))
    trace = tracing.trace(trace_id)
    assert (trace["cost_usd"], trace["n_unpriced"]) == (None, 1)


def test_the_span_comes_before_the_project_and_the_project_before_the_list(tracing):
    assert cost_of(tracing, call("gpt-4.1")) == 0.002
    price = tracing.put("/prices", model="gpt-4.1", input=1, output=1).json()
    tracing.put("/prices", model="gpt-*", input=5, output=5)
    tracing.put("/prices", model="gpt-4o*", input=7, output=7)
    for model, cost in {
        "gpt-4.1": 0.001,
        "openai/GPT-4.1-2025-04-14": 0.001,
        "gpt-4.1-mini": 0.005,
        "gpt-4o-mini": 0.007,
    }.items():
        assert cost_of(tracing, call(model)) == cost
    assert cost_of(tracing, call("gpt-4.1", **{"operation.cost": 3})) == 3

    assert tracing.put("/prices", model="gpt-4.1", input=0, output=0).json()["id"] == price["id"]
    assert cost_of(tracing, call("gpt-4.1")) == 0
    own = f"/api/v1/projects/{tracing.slug}/prices/{price['id']}"
    tracing.new_project()
    assert cost_of(tracing, call("gpt-4.1")) == 0.002
    other = f"/api/v1/projects/{tracing.slug}/prices/{price['id']}"
    assert [tracing.client.delete(path).status_code for path in (other, own, own)] == [
        404,
        204,
        404,
    ]


def test_models_with_no_price_are_listed_until_they_have_one(tracing):
    for model in ("acme-1", "acme-2", "acme-2", "gpt-4.1"):
        cost_of(tracing, call(model))
    assert tracing.get("/prices")["unpriced_models"] == ["acme-1", "acme-2"]
    tracing.put("/prices", **PRICE)
    prices = tracing.get("/prices")
    assert (prices["overrides"][0]["model"], prices["unpriced_models"]) == ("acme-1", ["acme-2"])


@pytest.mark.parametrize("flaw", [{"input": -1}, {"model": "a*b"}, {"model": " "}, {"typo": 1}])
def test_a_price_that_makes_no_sense_is_refused(tracing, flaw):
    assert tracing.put("/prices", **PRICE | flaw).status_code == 422


def test_a_price_past_the_limit_is_422_and_the_others_can_still_change(tracing, server):
    tracing.send()
    with psycopg.connect(server.database_url) as connection:
        connection.execute(
            "INSERT INTO price_overrides (id, created_at, project_id, model, input, output) "
            "SELECT gen_random_uuid(), now(), %s, 'm' || n, 1, 1 FROM generate_series(1, %s) AS n",
            [tracing.get("")["id"], limits.PRICE_OVERRIDES],
        )
    assert tracing.put("/prices", **PRICE).status_code == 422
    assert tracing.put("/prices", **PRICE | {"model": "m1"}).status_code == 200
