import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opengrade_app import jsontext
from opengrade_app.ingest.mapping import to_records
from opengrade_app.ingest.otlp_spans import to_drafts
from opengrade_app.ingest.wire import RawScope, RawSpan
from opengrade_app.price_overrides.price_list import PriceList
from opengrade_app.traces import gist
from opengrade_app.traces.conventions import lookup
from opengrade_app.traces.reading import read_content
from opengrade_app.traces.schemas import SpanContent
from tests.ingest.test_recordings import FRAMEWORKS, replay
from tests.otlp import new_trace_id, pairs, span
from tests.traces.test_rollup import later

ARGUMENTS = {"at": 1}
EXCHANGE = [
    ("system", "Be brief.", []),
    ("user", "Why?", []),
    ("assistant", "", [("c1", "look", ARGUMENTS)]),
    ("tool", "Seen", []),
    ("assistant", "Because.", []),
]


def text(value, key="text"):
    return {"type": "text", key: value}


def turn(role, *parts, key="content"):
    return {"role": role, key: list(parts)}


REQUESTS_AND_REPLIES = {
    "Anthropic": (
        {
            "model": "m",
            "system": [text("Be brief.")],
            "messages": [
                turn("user", text("Why?")),
                turn(
                    "assistant",
                    {"type": "tool_use", "id": "c1", "name": "look", "input": ARGUMENTS},
                ),
                turn(
                    "user", {"type": "tool_result", "tool_use_id": "c1", "content": [text("Seen")]}
                ),
            ],
        },
        {"type": "message", **turn("assistant", text("Because."))},
    ),
    "OpenAI's Responses": (
        {
            "model": "m",
            "instructions": "Be brief.",
            "input": [
                turn("user", {"type": "input_text", "text": "Why?"}),
                {"type": "reasoning", "summary": []},
                {"type": "function_call", "call_id": "c1", "name": "look", "arguments": '{"at":1}'},
                {"type": "function_call_output", "call_id": "c1", "output": "Seen"},
            ],
        },
        {"model": "m", "output": [turn("assistant", {"type": "output_text", "text": "Because."})]},
    ),
    "Gemini": (
        {
            "system_instruction": "Be brief.",
            "contents": [
                turn("user", {"text": "Why?"}, key="parts"),
                turn(
                    "model",
                    {"functionCall": {"id": "c1", "name": "look", "args": ARGUMENTS}},
                    key="parts",
                ),
                turn("user", {"functionResponse": {"id": "c1", "response": "Seen"}}, key="parts"),
            ],
        },
        {"candidates": [{"content": turn("model", {"text": "Because."}, key="parts")}]},
    ),
    "Vercel": (
        [
            {"role": "system", "content": "Be brief."},
            turn("user", text("Why?")),
            turn(
                "assistant",
                {"type": "tool-call", "toolCallId": "c1", "toolName": "look", "input": ARGUMENTS},
            ),
            turn(
                "tool", {"type": "tool-result", "toolCallId": "c1", "output": text("Seen", "value")}
            ),
        ],
        "Because.",
    ),
    "LangChain": (
        {
            "messages": [
                {"type": "system", "content": "Be brief."},
                {"type": "human", "content": "Why?"},
                {"type": "ai", "tool_calls": [{"id": "c1", "name": "look", "args": ARGUMENTS}]},
                {"type": "tool", "content": "Seen", "tool_call_id": "c1"},
            ]
        },
        {"messages": [{"type": "ai", "content": "Because."}]},
    ),
}


def said(content):
    return [
        (one["role"], one["content"], [tuple(call.values()) for call in one["tool_calls"]])
        for one in content["input_messages"] + content["output_messages"]
    ]


def only_span(tracing, attributes, **fields):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 1, attributes, **fields))
    trace = tracing.trace(trace_id)
    return trace, trace["spans"][0]


@pytest.mark.parametrize("provider", REQUESTS_AND_REPLIES)
def test_a_call_in_a_providers_own_shape_reads_as_messages(tracing, provider):
    sent = map(json.dumps, REQUESTS_AND_REPLIES[provider])
    names = ("mlflow.spanInputs", "mlflow.spanOutputs")
    trace, call = only_span(tracing, dict(zip(names, sent, strict=True)))
    assert (said(call), call["input_messages"][-1]["tool_call_id"]) == (EXCHANGE, "c1")
    assert (trace["input"], trace["output"]) == ("Why?", "Because.")


ASKED, ANSWERED = {"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Because."}
STYLES = {
    "structured attributes": (
        {
            "gen_ai.input.messages": [turn("user", text("Why?", "content"), key="parts")],
            "gen_ai.output.messages": [turn("assistant", text("Because.", "content"), key="parts")],
        },
        {},
    ),
    "an event for each message": (
        {},
        {
            "gen_ai.user.message": {"content": json.dumps([{"text": "Why?"}])},
            "gen_ai.choice": {"gen_ai.event.content": json.dumps({"message": ANSWERED})},
        },
    ),
    "the oldest events": (
        {},
        {
            "gen_ai.content.prompt": {"gen_ai.prompt": json.dumps([ASKED])},
            "gen_ai.content.completion": {"gen_ai.completion": json.dumps([ANSWERED])},
        },
    ),
    "numbered attributes": (
        {
            "gen_ai.prompt.prompt_filter_results": "[]",
            "gen_ai.prompt.0.content": json.dumps([text("Why?")]),
            "gen_ai.completion.0.content": "Because.",
        },
        {},
    ),
    "Pydantic AI's first format": (
        {
            "model_request_parameters": "{}",
            "events": json.dumps(
                [
                    {"event.name": "gen_ai.user.message", **ASKED},
                    {"event.name": "gen_ai.choice", "message": ANSWERED},
                ]
            ),
        },
        {},
    ),
    "Logfire": (
        {
            "request_data": json.dumps({"model": "m", "messages": [ASKED]}),
            "response_data": json.dumps({"message": ANSWERED, "usage": {}}),
        },
        {},
    ),
}


@pytest.mark.parametrize("style", STYLES)
def test_content_reads_the_same_however_it_travels(tracing, style):
    attributes, events = STYLES[style]
    events = [{"name": name, "attributes": pairs(inner)} for name, inner in events.items()]
    trace, call = only_span(tracing, attributes, events=events)
    assert said(call) == [("user", "Why?", []), ("assistant", "Because.", [])]
    assert (trace["input"], trace["output"]) == ("Why?", "Because.")


def test_reasoning_images_and_unknown_parts_are_all_kept(tracing):
    image = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"}
    parts = [{"type": "reasoning", "content": "Hm"}, image, {"type": "compaction", "id": 1}]
    _, call = only_span(
        tracing, {"gen_ai.output.messages": [turn("assistant", *parts, key="parts")]}
    )
    thought, reply = call["output_messages"]
    assert (thought["role"], thought["content"]) == ("reasoning", "Hm")
    assert reply["images"] == [{"url": "data:image/png;base64,AAAA"}]
    assert json.loads(reply["content"]) == parts[2]


@pytest.mark.parametrize(
    "sent",
    [
        '[{"role": "user", "parts": [{"type": "te',
        {"role": "admin", "name": "Ada"},
        {"messages": [ASKED], "plan": "gold"},
        [{"parts": 3, "order": 7}],
    ],
)
def test_what_is_not_a_conversation_stays_as_it_was_sent(tracing, sent):
    trace, call = only_span(tracing, {"langfuse.observation.input": jsontext.as_text(sent)})
    assert (trace["input"], call["input_messages"]) == (sent, [])


@pytest.mark.parametrize(
    ("attributes", "kind"),
    [
        ({"langfuse.observation.type": "span", "gen_ai.operation.name": "chat"}, "LLM"),
        ({"langfuse.observation.type": "guardrail", "openinference.span.kind": "LLM"}, "GUARDRAIL"),
        ({"mlflow.spanType": '"CHAT_MODEL"'}, "LLM"),
        ({"traceloop.span.kind": "workflow"}, "CHAIN"),
        ({"llm.request.type": "embedding", "gen_ai.request.model": "m"}, "EMBEDDING"),
        ({"ai.operationId": "ai.streamText", "gen_ai.request.model": "m"}, "CHAIN"),
        ({"gen_ai.operation.name": "invoke_agent", "gen_ai.request.model": "m"}, "AGENT"),
        ({"gen_ai.request.model": "m"}, "LLM"),
        ({"http.method": "GET"}, "UNKNOWN"),
    ],
)
def test_the_most_explicit_attribute_gives_the_kind(tracing, attributes, kind):
    assert only_span(tracing, attributes)[1]["kind"] == kind


FOUND = [{"page_content": "Snow", "metadata": {"id": "d1", "score": 0.5}}]


@pytest.mark.parametrize(
    ("attributes", "document"),
    [
        (
            {"mlflow.spanType": '"RETRIEVER"', "mlflow.spanOutputs": json.dumps(FOUND)},
            ("d1", "Snow", 0.5),
        ),
        (
            {"langfuse.observation.type": "retriever", "langfuse.observation.output": '["Snow"]'},
            (None, "Snow", None),
        ),
        ({"gen_ai.retrieval.documents": '[{"id": "d1", "score": 0.5}]'}, ("d1", "", 0.5)),
        (
            {
                "ai.documents": ['"Rain"', '"Snow"'],
                "ai.ranking": ['{"index":1,"relevanceScore":1}'],
            },
            (None, "Snow", 1),
        ),
    ],
)
def test_retrieved_documents(tracing, attributes, document):
    found = only_span(tracing, attributes)[1]["documents"]
    assert [(one["id"], one["text"], one["score"]) for one in found] == [document]


@pytest.mark.parametrize("prefix", ["ai.telemetry.metadata.", "traceloop.association.properties."])
def test_user_session_and_metadata(tracing, prefix):
    named = {"userId": "ada", "user_id": "ada", "sessionId": "s", "session_id": "s", "plan": "gold"}
    trace, _ = only_span(tracing, {prefix + key: value for key, value in named.items()})
    assert (trace["user_id"], trace["session_id"]) == ("ada", "s")
    assert tracing.found(metadata="plan:gold") == [trace["trace_id"]]


def test_any_span_can_state_its_traces_name_input_and_output(tracing):
    trace_id = new_trace_id()
    stated = {f"langfuse.trace.{field}": f"the {field}" for field in ("name", "input", "output")}
    own = {"input.value": "own", "output.value": "own"}
    tracing.send(span(trace_id, 1, own), span(trace_id, 2, own | stated, parent=1))
    trace = tracing.trace(trace_id)
    assert [trace["name"], trace["input"], trace["output"]] == list(stated.values())


def test_a_span_marked_as_root_is_one_until_its_parent_comes(tracing):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 2, {"langfuse.internal.as_root": True}, parent=1))
    assert tracing.trace(trace_id)["spans"][0]["parent_span_id"] is None
    tracing.send(span(trace_id, 1))
    assert [one["depth"] for one in tracing.trace(trace_id)["spans"]] == [0, 1]


def test_a_retrieval_or_a_check_is_never_taken_for_the_answer(tracing):
    def step(number, kind, output, parent=1):
        attributes = {"openinference.span.kind": kind, "input.value": kind, "output.value": output}
        return span(trace_id, number, attributes, parent=parent, start=later(number))

    trace_id = new_trace_id()
    steps = step(2, "RETRIEVER", "found"), step(4, "LLM", "answer", 3), step(5, "GUARDRAIL", "safe")
    tracing.send(span(trace_id, 1), span(trace_id, 3, parent=1), *steps)
    trace = tracing.trace(trace_id)
    assert (trace["input"], trace["output"]) == ("RETRIEVER", "answer")


def test_logfires_stand_ins_are_dropped(tracing):
    trace_id = new_trace_id()
    stand_in = span(trace_id, 2, {"logfire.span_type": "pending_span"}, parent=1)
    tracing.send(stand_in, span(trace_id, 1))
    assert tracing.trace(trace_id)["n_spans"] == 1


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_an_any_agent_recording(tracing, shared, framework):
    (trace,) = replay(tracing, shared, f"any_agent_{framework}.json")
    calls = [one for one in trace["spans"] if one["kind"] == "LLM"]
    assert {one["kind"] for one in trace["spans"]} == {"AGENT", "LLM", "TOOL"}
    assert "Find what year it is" in trace["input"]
    assert "steps" in jsontext.as_text(trace["output"])
    assert calls[0]["output_messages"][0]["tool_calls"][0]["name"] == "get_current_time"

    def reported(*names):
        return sum(call["attributes"][f"gen_ai.usage.{name}"] for call in calls for name in names)

    assert trace["total_tokens"] == reported("input_tokens", "output_tokens")
    assert trace["cost_usd"] == pytest.approx(reported("input_cost", "output_cost"))


def test_the_vercel_recording(tracing, shared):
    traces = replay(tracing, shared, "vercel_ai_sdk_v6.json")
    assert all(trace["input"] and trace["cost_usd"] for trace in traces)
    chats = [trace for trace in traces if trace["input"] == "And what is 3 + 3?"]
    assert sorted(chat["spans"][0]["kind"] for chat in chats) == ["CHAIN", "LLM"]
    for chat in chats:
        assert (chat["output"], chat["total_tokens"]) == ("3 + 3 equals 6.", 59)
        assert (len(said(chat["spans"][0])), chat["metadata"]["provider"]) == (5, "openai")


WORDS = """role content parts type text tool_calls function name arguments id call_id toolCallId
messages message choices candidates model input output prompt system index user tool_result image
tool_call reasoning source data value response event.name gen_ai.choice gen_ai.user.message total
args kwargs documents metadata prompt_tokens prompt_tokens_details output_reasoning cache_creation
retriever call_llm tool.name"""
words = st.sampled_from(WORDS.split())
shapes = st.recursive(
    words | st.none() | st.integers(-1, 2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=4),
    max_leaves=10,
)
KNOWN = sorted(lookup.attributes_of([*lookup.COLUMN_FIELDS, *lookup.CONTENT_FIELDS]))


@settings(max_examples=300)
@given(shapes, st.booleans())
def test_no_shape_under_any_attribute_stops_a_span_from_opening(shape, as_text):
    value = json.dumps(shape) if as_text else shape
    companions = {"gen_ai.system_instructions": value, "events": value, "ai.ranking": value}
    raw = [
        RawSpan("1" * 32, "1" * 16, "", "", 0, 1, 1, 0, "", {name: value, **companions}, [], [])
        for name in KNOWN
    ]
    for record in to_records(to_drafts(RawScope({}, "", "", {}, raw))[0], PriceList({})):
        assert len(SpanContent.model_validate(read_content(record.payload)).attributes) == 4
        for side in (gist.input_of, gist.output_of):
            assert isinstance(side(record.attributes()).text, str)
