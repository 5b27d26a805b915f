"""Each real client traces the same application, and it must read the same."""

import pytest

from tests.clients.model import COST_OF_A_CALL, VERSION
from tests.clients.programs.weather import ANSWER, INSTRUCTIONS, QUESTION, REPORT
from tests.clients.running import run

slow = pytest.mark.slow
OPENINFERENCE = "openinference.instrumentation.openai"
OPENLLMETRY = "opentelemetry.instrumentation.openai"
OTEL = "opentelemetry.instrumentation.openai_v2"
OLDER = "older-instrumentations"
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
# What a call costs when the client does not report which tokens were cached.
COST_UNCACHED = 0.0028

CALL = ("assistant", "", [("get_weather", {"city": "Oslo"})])
OPENING = [("system", INSTRUCTIONS, []), ("user", QUESTION, [])]


def said(messages):
    return [
        (one["role"], one["content"], [(c["name"], c["arguments"]) for c in one["tool_calls"]])
        for one in messages
    ]


def the_trace(tracing, kinds, opening=OPENING):
    (listed,) = tracing.get("/traces")["items"]
    assert (listed["input"], listed["output"]) == (QUESTION, ANSWER)
    trace = tracing.trace(listed["trace_id"])
    assert [span["kind"] for span in trace["spans"]] == kinds
    assert [span["depth"] for span in trace["spans"]] == [0] + [1] * (len(kinds) - 1)
    assert trace["output"] == ANSWER
    first, second = (span for span in trace["spans"] if span["kind"] == "LLM")
    assert (first["model"], second["model"]) == (VERSION, VERSION)
    assert (said(first["input_messages"]), said(first["output_messages"])) == (opening, [CALL])
    assert said(second["input_messages"]) == [*opening, CALL, ("tool", REPORT, [])]
    assert second["input_messages"][-1]["tool_call_id"] == "call_1"
    assert said(second["output_messages"]) == [("assistant", ANSWER, [])]
    return trace


def usage(trace):
    return [trace[name] for name in ("prompt_tokens", "total_tokens", "cost_usd", "n_unpriced")]


TWO_CALLS = [2000, 2200, 2 * COST_OF_A_CALL, 0]
TWO_UNCACHED_CALLS = [2000, 2200, 2 * COST_UNCACHED, 0]


@pytest.mark.parametrize(
    ("module", "environment", "capture", "expected"),
    [
        (OPENINFERENCE, None, None, TWO_CALLS),
        (OPENLLMETRY, None, None, TWO_CALLS),
        (OTEL, None, "span_only", TWO_UNCACHED_CALLS),
        (OTEL, None, "event_only", TWO_UNCACHED_CALLS),
        pytest.param(OTEL, OLDER, "true", TWO_UNCACHED_CALLS, marks=slow),
        # This version reports no usage for a stream.
        pytest.param(OPENLLMETRY, OLDER, None, [1000, 1100, COST_OF_A_CALL, 0], marks=slow),
    ],
)
def test_an_instrumentation_of_openai(
    tracing, weather_model, module, environment, capture, expected
):
    variables = {CAPTURE: capture} if capture else {}
    arguments = "with_instrumentor", module, "{}"
    run(tracing, weather_model, *arguments, environment=environment, **variables)
    trace = the_trace(tracing, ["UNKNOWN", "LLM", "LLM"])
    assert (trace["input"], usage(trace)) == (QUESTION, expected)


def test_openllmetry_with_its_messages_in_log_records(tracing, weather_model):
    run(tracing, weather_model, "with_instrumentor", OPENLLMETRY, '{"use_attributes": false}')
    (trace,) = map(tracing.trace, tracing.found())
    assert (trace["input"], trace["output"], usage(trace)) == (QUESTION, ANSWER, TWO_CALLS)
    first = trace["spans"][1]
    assert (said(first["input_messages"]), said(first["output_messages"])) == (OPENING, [CALL])


@pytest.mark.parametrize("version", ["5", *(pytest.param(one, marks=slow) for one in "26")])
def test_pydantic_ai(tracing, weather_model, version):
    run(tracing, weather_model, "with_pydantic_ai", version)
    opening = [OPENING[0], ("user", "Hello", []), ("assistant", "Hello.", []), OPENING[1]]
    trace = the_trace(tracing, ["AGENT", "LLM", "TOOL", "LLM"], opening)
    assert (trace["input"], usage(trace)) == (QUESTION, TWO_CALLS)
    tool = trace["spans"][2]
    assert (tool["input"], tool["output"]) == ({"city": "Oslo"}, REPORT)


@slow
def test_mlflow(tracing, weather_model):
    run(tracing, weather_model, "with_mlflow", environment="mlflow")
    trace = the_trace(tracing, ["AGENT", "LLM", "TOOL", "LLM"])
    assert (trace["input"], usage(trace)) == ({"question": QUESTION}, TWO_CALLS)
    assert trace["metadata"]["plan"] == "gold"


@pytest.mark.parametrize(
    "environment", [None, *(pytest.param(f"langfuse-{major}", marks=slow) for major in "2345")]
)
def test_langfuse(tracing, weather_model, environment):
    is_oldest = environment == "langfuse-2"
    program = "with_langfuse_2" if is_oldest else "with_langfuse"
    done = run(tracing, weather_model, program, environment=environment)
    assert done.stderr == ""
    root, tool = ("TRACE", "CHAIN") if is_oldest else ("AGENT", "TOOL")
    trace = the_trace(tracing, [root, "LLM", tool, "LLM"])
    assert (trace["input"], usage(trace)) == ({"question": QUESTION}, TWO_CALLS)
    about = [trace[name] for name in ("name", "user_id", "session_id", "tags")]
    assert about == ["weather", "ada", "chat-1", ["forecast"]]
    assert trace["metadata"].items() >= {"plan": "gold", "attempt": 2, "zip": "0150"}.items()
    assert trace["metadata"]["photo"].startswith("@@@langfuseMedia:type=image/png|id=tSYDGt1Z")
    scores = [(one["name"], one["value"], one["text_value"]) for one in trace["scores"]]
    assert scores == [("helpful", 1, None), ("tone", None, "calm")]
    page = tracing.client.get(done.stdout.strip()).headers["location"]
    assert page == f"/projects/{tracing.slug}/traces/{trace['trace_id']}"
