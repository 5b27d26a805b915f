from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.llm.support import CHAT, PROVIDERS, inquiry, prompt, prompts
from tests.model_server import Fault, ModelServer, Said


def error(message, **more):
    return {"error": {"message": message, **more}}


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_429_is_retried_no_sooner_than_it_asks(ask, stub, judgments, provider):
    stub.queue(Fault(429, headers={"Retry-After": "1"}))
    assert ask([inquiry()], provider)[0].status == "ok"
    assert stub.calls[1].at - stub.calls[0].at >= 1
    assert [judgment["attempts"] for judgment in judgments()] == [2]


@pytest.mark.parametrize("header", ["retry-after-ms", "Retry-After"])
def test_a_wait_can_be_milliseconds_or_a_date(ask, stub, header):
    ask([prompt("warm up")])
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=2), usegmt=True)
    stub.queue(Fault(429, headers={header: "900" if header.endswith("ms") else date}))
    ask([prompt()])
    assert stub.calls[2].at - stub.calls[1].at >= 0.9


def test_a_429_holds_back_the_other_calls_too(ask, stub):
    stub.queue(Fault(429, headers={"Retry-After": "1"}), Said(delay=0.3))
    ask(prompts(6), options={"max_concurrency": 2})
    assert all(call.at - stub.calls[0].at >= 1 for call in stub.calls[2:])


def test_a_tight_limit_slows_a_batch_and_fails_none_of_it(ask, stub):
    refusal = Fault(429, headers={"retry-after-ms": "50"})
    stub.script = lambda call: refusal if stub.in_flight else Said(delay=0.04)
    replies = ask(prompts(12), options={"max_retries": 2})
    assert {reply.status for reply in replies} == {"ok"}


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize(
    ("fault", "status", "n_calls"),
    [
        (Fault(429, headers={"Retry-After": "0"}), "rate_limited", 3),
        (Fault(429, headers={"Retry-After": "86400"}), "rate_limited", 1),
        (Fault(429, error("Pay up", code="insufficient_quota")), "rejected", 1),
        (Fault(529, headers={"Retry-After": "0"}), "unavailable", 3),
        (Fault(404, error("No such model")), "rejected", 1),
        (Fault(422, {"detail": [{"loc": ["body"], "msg": "wrong"}]}), "rejected", 1),
        (Fault(200, "<html>Welcome</html>"), "rejected", 1),
        (Fault(200, {"choices": [], "content": 7}), "rejected", 1),
        (Fault(400, error("Filtered", code="content_filter")), "refused", 1),
        (Fault(400, error("Too many", code="context_length_exceeded")), "too_long", 1),
        (Fault(400, error("prompt is too long: 250000 tokens > 200000 maximum")), "too_long", 1),
        (Fault(400, error("request exceeds the available context size")), "too_long", 1),
        (Fault(400, {"detail": {"error_type": "max_tokens_exceeded"}}), "too_long", 1),
        (Fault(413, "Payload Too Large"), "too_long", 1),
    ],
)
def test_each_fault_ends_in_its_own_state(ask, stub, judgments, provider, fault, status, n_calls):
    stub.script = lambda call: fault
    [reply] = ask([inquiry()], provider, {"max_retries": 2})
    assert (reply.status, reply.value, len(stub.calls)) == (status, None, n_calls)
    assert [(each["status"], each["error"]) for each in judgments()] == [(status, reply.error)]


def test_a_server_error_is_retried_after_a_pause(ask, stub):
    stub.queue(Fault(503, "Bad gateway"))
    assert ask([prompt()])[0].status == "ok"
    assert stub.calls[1].at - stub.calls[0].at >= 0.37


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_time_out_is_tried_once_more(ask, stub, provider):
    stub.delay = 30
    [reply] = ask([inquiry()], provider, {"timeout_seconds": 0.3})
    assert (reply.status, len(stub.calls)) == ("timed_out", 2)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_server_that_has_gone_is_unavailable(ask, stub, provider):
    stub.__exit__()
    [reply] = ask([inquiry()], provider, {"max_retries": 0})
    assert reply.status == "unavailable"
    assert "cannot be reached" in reply.error


@pytest.mark.parametrize("provider", CHAT)
def test_a_refusal_is_kept_and_not_repaired(ask, stub, provider):
    stub.queue(Said("I cannot help with that.", "refused"))
    [reply] = ask([prompt()], provider)
    assert (reply.status, reply.text, len(stub.calls)) == ("refused", "I cannot help with that.", 1)


def test_input_past_the_limit_is_never_sent(ask, stub):
    long, short = ask([prompt("x" * 5_000_000), prompt()])
    assert (long.status, short.status, len(stub.calls)) == ("too_long", "ok", 1)


def test_a_batch_gives_up_on_a_key_that_never_works(ask, stub):
    stub.key = "another"
    replies = ask(prompts(200), options={"max_concurrency": 2})
    assert all("Check the API key" in reply.error for reply in replies)
    assert len(stub.calls) <= 12


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_redirect_is_not_followed(ask, stub, provider):
    with ModelServer() as elsewhere:
        stub.queue(Fault(307, "", {"Location": f"{elsewhere.url}/v1/messages"}))
        assert ask([inquiry()], provider)[0].status == "rejected"
        assert elsewhere.calls == []


def test_parameters_that_a_model_refuses_are_left_out_from_then_on(ask, stub):
    complaints = {
        "max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        "temperature": "'temperature' does not support 0 with this model.",
        "logprobs": "You are not allowed to request logprobs from this model.",
        "response_format": "This response_format type is unavailable.",
    }
    stub.script = lambda call: next(
        (Fault(400, error(text)) for name, text in complaints.items() if name in call.body), None
    )
    replies = ask([inquiry(str(number)) for number in range(8)])
    assert {reply.status for reply in replies} == {"ok"}
    stub.calls.clear()
    ask([inquiry()])
    assert [set(call.body) for call in stub.calls] == [
        {"model", "messages", "max_completion_tokens"}
    ]


@pytest.mark.parametrize(
    "complaint",
    [
        "max_tokens is too large: 8192. This model supports at most 4096 completion tokens.",
        "The maximum context length is 4096 tokens: 300 in the messages, 8192 in the completion.",
        "max_tokens: 8192 > 4096, which is the maximum allowed number of output tokens",
    ],
)
def test_a_model_with_little_room_is_asked_for_a_shorter_reply(ask, stub, complaint):
    stub.script = lambda call: (
        Fault(400, error(complaint)) if call.body["max_tokens"] > 3000 else None
    )
    assert ask([prompt()])[0].status == "ok"
    assert ask([prompt(max_tokens=5000)])[0].status in ("rejected", "too_long")
    assert [call.body["max_tokens"] for call in stub.calls] == [8192, 4096, 2048, 5000]
