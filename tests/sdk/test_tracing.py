"""`@trace` and `span`, from the application's call to the stored trace."""

import asyncio
import contextlib
import contextvars
import gc
import inspect
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import opengrade

pytestmark = pytest.mark.usefixtures("connected")


def outline(trace):
    return [(span["depth"], span["name"]) for span in trace["spans"]]


def test_an_agent_with_its_steps(stored):
    @opengrade.trace(kind="retriever")
    def search(query):
        return [{"id": 7, "page_content": "Refunds take a week.", "score": 0.9}]

    @opengrade.trace(kind="tool")
    def look_up(order):
        opengrade.expected_output("A week.")
        return {"order": order}

    @opengrade.trace("support", kind="agent")
    def answer(question):
        opengrade.current_span().update(user_id=42, session_id="s", tags=["a"], metadata={"x": 1})
        opengrade.current_span().update(metadata={"y": 2})
        search(question)
        look_up(9007199254740993)
        messages = [{"role": "user", "content": question}]
        with opengrade.span("chat", "generation", model="m", messages=messages) as call:
            call.update(output="A week.", usage={"input_tokens": 9, "output_tokens": 3}, cost_usd=1)
        return "A week."

    assert answer("How long?") == "A week."

    [trace] = stored()
    root, retriever, tool, generation = trace["spans"]
    assert [span["kind"] for span in trace["spans"]] == ["AGENT", "RETRIEVER", "TOOL", "LLM"]
    assert (trace["name"], trace["input"], trace["output"]) == ("support", "How long?", "A week.")
    assert (trace["user_id"], trace["session_id"], trace["tags"]) == ("42", "s", ["a"])
    assert trace["metadata"] == {"x": 1, "y": 2, "model": "m"}
    assert (trace["total_tokens"], trace["cost_usd"]) == (12, 1)
    assert root["attributes"]["opengrade.expected_output"] == "A week."
    assert [(d["id"], d["text"]) for d in retriever["documents"]] == [("7", "Refunds take a week.")]
    assert tool["tool_name"] == "look_up"
    assert tool["attributes"]["input.value"] == '{"order":9007199254740993}'
    assert generation["input_messages"][0]["content"] == "How long?"
    assert generation["output_messages"][0]["content"] == "A week."


OPENAI = {
    "model": "m-2025",
    "choices": [
        {
            "message": {
                "role": "assistant",
                "content": "Wait.",
                "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": '{"a":1}'}}],
            }
        }
    ],
    "usage": {
        "prompt_tokens": 1000,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 800},
    },
}
ANTHROPIC = {
    "model": "m-2025",
    "role": "assistant",
    "content": [
        {"type": "text", "text": "Wait."},
        {"type": "tool_use", "id": "c", "name": "f", "input": {"a": 1}},
    ],
    "usage": {"input_tokens": 200, "cache_read_input_tokens": 800, "output_tokens": 100},
}


@pytest.mark.parametrize("response", [OPENAI, ANTHROPIC])
def test_a_generation_is_read_from_its_arguments_and_response(stored, response):
    @opengrade.trace(kind="generation")
    def chat(model, messages):
        return response

    chat("m", [{"role": "user", "content": f"Turn {number}"} for number in range(100)])

    [span] = stored()[0]["spans"]
    assert (span["model"], span["total_tokens"], span["cache_read_tokens"]) == ("m-2025", 1100, 800)
    assert len(span["input_messages"]) == 100
    [reply] = span["output_messages"]
    assert reply["content"] == "Wait."
    assert reply["tool_calls"] == [{"id": "c", "name": "f", "arguments": {"a": 1}}]


def test_an_exception_is_recorded_and_raised_as_it_was(stored):
    class Unprintable(Exception):
        def __str__(self):
            raise RuntimeError

    errors = [ValueError("bad \ud800 \x00"), Unprintable()]

    @opengrade.trace
    def fail(error):
        raise error

    for error in errors:
        with pytest.raises(type(error)) as caught:
            fail(error)
        assert (caught.value, error.__context__) == (error, None)

    first, second = (trace["spans"][0] for trace in stored())
    assert first["status_message"] == "ValueError: bad \ufffd \ufffd"
    assert "raise error" in first["events"][0]["attributes"]["exception.stacktrace"]
    assert (second["status"], second["status_message"]) == ("error", "Unprintable")


def test_what_is_captured(stored):
    class Shop:
        @opengrade.trace
        def order(self, basket, *extras, api_key):
            basket.append("changed later")

        @opengrade.trace
        @staticmethod
        def log_in(password):
            opengrade.current_span().update(output="chosen")
            return "returned"

        @opengrade.trace(capture=False)
        def private(self, text):
            return text

    Shop().order(["tea"], 1, api_key="k")
    Shop().log_in("hunter2")
    Shop().private("diary")

    order, log_in, private = (trace["spans"][0]["attributes"] for trace in stored())
    assert json.loads(order["input.value"]) == {
        "basket": ["tea"],
        "args": [1],
        "api_key": "[hidden]",
    }
    assert (log_in["input.value"], log_in["output.value"]) == ('{"password":"[hidden]"}', "chosen")
    assert "diary" not in str(private)


def test_misuse_is_logged_and_loses_no_span(stored, caplog):
    with opengrade.span(
        None, "odd", nonsense=1, usage="x", messages=[1, {"role": 2, "tool_calls": 3}]
    ) as span:
        span.update(metadata=5, tags="one", documents=7, cost_usd="free")
    span.update(output="too late")
    opengrade.current_span().update(output="nowhere")

    assert [(trace["name"], trace["tags"]) for trace in stored()] == [("None", ["one"])]
    assert "no field 'nonsense'" in caplog.text


def test_concurrent_coroutines_keep_their_own_traces(stored):
    @opengrade.trace
    async def answer(number):
        await asyncio.sleep(0)
        async with opengrade.span(f"step {number}"):
            await asyncio.sleep(0)
        return number

    async def main():
        return await asyncio.gather(*map(answer, range(5)))

    assert inspect.iscoroutinefunction(answer)
    assert asyncio.run(main()) == [0, 1, 2, 3, 4]
    found = {trace["spans"][0]["attributes"]["output.value"]: outline(trace) for trace in stored()}
    assert found == {str(n): [(0, "answer"), (1, f"step {n}")] for n in range(5)}


def test_a_generators_span_is_current_only_inside_it(stored):
    @opengrade.trace
    def stream():
        with opengrade.span("inner"):
            yield "Hel"
            with opengrade.span("innermost"):
                yield "lo"
        with opengrade.span("after"):
            pass

    chunks = stream()
    # A web framework takes each chunk on another thread, in a fresh context.
    while contextvars.copy_context().run(next, chunks, None):
        with opengrade.span("reader"):
            pass

    streamed, *others = stored()
    assert outline(streamed) == [(0, "stream"), (1, "inner"), (2, "innermost"), (1, "after")]
    assert streamed["output"] == "Hello"
    assert list(map(outline, others)) == [[(0, "reader")]] * 2


def test_an_abandoned_stream_is_stored_and_is_no_error(stored, caplog):
    closed = []

    @opengrade.trace
    def stream():
        yield from "ab"

    @opengrade.trace
    async def stream_async():
        try:
            yield "a"
        finally:
            await asyncio.sleep(0)
            closed.append(True)

    async def main():
        kept = stream_async()
        await anext(kept)
        return kept

    next(stream())
    asyncio.run(main())
    gc.collect()

    assert [(trace["status"], trace["output"]) for trace in stored()] == [("ok", "a")] * 2
    assert (closed, caplog.text) == ([True], "")


def conversation(log):
    try:
        while True:
            try:
                if (heard := (yield len(log))) == "stop":
                    return "stopped"
                log.append(heard)
            except KeyError:
                log.append("caught")
    finally:
        log.append("closed")


async def conversation_async(log):
    try:
        while True:
            try:
                if (heard := (yield len(log))) == "stop":
                    return
                log.append(heard)
            except KeyError:
                await asyncio.sleep(0)
                log.append("caught")
    finally:
        log.append("closed")


MOVES = [("send", None), ("send", "hi"), ("send", "stop"), ("throw", KeyError), ("throw", OSError)]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(moves=st.lists(st.sampled_from([*MOVES, ("close",)]), max_size=6))
@pytest.mark.parametrize("function", [conversation, conversation_async])
def test_a_traced_generator_behaves_as_the_plain_one(function, moves):
    async def play(make):
        log, prefix = [], "a" * inspect.isasyncgenfunction(make)
        generator = make(log)
        for method, *arguments in [("send", None), *moves, ("close",)]:
            try:
                result = getattr(generator, prefix + method)(*arguments)
                log.append(await result if prefix else result)
            except Exception as error:
                log.append(repr(error))
        return log

    assert asyncio.run(play(opengrade.trace(function))) == asyncio.run(play(function))


def test_it_works_under_contextmanager(stored):
    @contextlib.contextmanager
    @opengrade.trace
    def session():
        yield "open"

    with pytest.raises(KeyError), session():
        raise KeyError("inside")
    assert stored()[0]["status"] == "error"
