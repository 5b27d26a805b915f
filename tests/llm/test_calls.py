import threading
import uuid

import pytest

from opengrade_app.db.engine import engine
from opengrade_app.llm.exchange import Prompt
from opengrade_app.llm.occasion import Purpose, Subject
from tests.llm.support import CHAT, PROVIDERS, inquiry, prompt, prompts
from tests.model_server import Said
from tests.support import wait_for


@pytest.mark.parametrize(
    ("provider", "version", "cost"),
    [
        ("openai", "gpt-4o-mini-2024-07-18", 0.00021),
        ("anthropic", "claude-haiku-4-5", 0.0015),
        ("typesafe", "jev-1.13.0", 0.000042),
    ],
)
def test_each_call_leaves_a_judgment(ask, stub, judgments, provider, version, cost):
    [reply] = ask([inquiry()], provider)
    [judgment] = judgments()
    assert (reply.status, str(reply.judgment_id)) == ("ok", judgment["id"])
    assert judgment["request"] == stub.calls[0].body
    assert judgment["reply"] == reply.text
    assert judgment["model_version"] == reply.model == version
    assert (judgment["input_tokens"], judgment["output_tokens"]) == (1000, 100)
    assert judgment["cost_usd"] == reply.cost_usd == pytest.approx(cost)
    assert judgment["latency_ms"] > 0


def test_an_unknown_model_is_unpriced_until_it_is_given_a_price(ask):
    [unpriced] = ask([prompt()], options={"model": "ours"})
    [priced] = ask([prompt("b")], options={"model": "ours", "input_price": 2, "output_price": 8})
    assert unpriced.cost_usd is None
    assert priced.cost_usd == pytest.approx(0.0028)


@pytest.mark.parametrize("provider", CHAT)
def test_a_prompt_with_no_shape_gives_text(ask, stub, provider):
    stub.queue("Paris\x00.")
    [reply] = ask([Prompt(user="Capital of France?", temperature=0.7, max_tokens=20)], provider)
    assert reply.value == "Paris\ufffd."
    assert stub.calls[0].body["messages"] == [{"role": "user", "content": "Capital of France?"}]
    assert (stub.calls[0].body["temperature"], stub.calls[0].body["max_tokens"]) == (0.7, 20)


def test_system_one_is_not_asked_for_text(ask, stub):
    [reply] = ask([Prompt(user="Hello")], "typesafe")
    assert (reply.status, stub.calls) == ("no_model", [])


@pytest.mark.parametrize("provider", CHAT)
@pytest.mark.parametrize("bad", ["Seems fine to me.", "", Said('{"verdict": "pass"}', "cut off")])
def test_an_unreadable_reply_is_repaired_once(ask, stub, judgments, provider, bad):
    stub.queue(bad, {"verdict": "fail"})
    [reply] = ask([prompt()], provider)
    first, second = judgments()
    assert (reply.value, reply.input_tokens) == ("fail", 2000)
    assert (first["status"], second["repair_of"]) == ("invalid", first["id"])
    assert ask([prompt()], provider)[0].value == "fail"
    assert [call.is_repair for call in stub.calls] == [False, True]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_same_request_is_paid_for_once(ask, stub, provider):
    stub.delay = 0.05
    replies = ask([inquiry()] * 20, provider) + ask([inquiry()], provider)
    assert len(stub.calls) == 1
    assert [reply.is_cached for reply in replies] == [False] + [True] * 20
    assert all(reply.value == replies[0].value for reply in replies)


def test_what_the_cache_tells_apart(ask, stub, api):
    other = api.post("/projects", json={"name": uuid.uuid4().hex}).json()
    ask([prompt(), prompt(model="gpt-4o"), prompt(temperature=1), prompt(cache_scope="repeat 2")])
    ask([prompt()], evaluator_id=uuid.uuid4())
    ask([prompt()], project_id=uuid.UUID(other["id"]))
    assert len(stub.calls) == 6


def test_asking_afresh_replaces_the_cached_answer(ask, stub):
    stub.queue({"verdict": "pass"}, {"verdict": "fail"})
    values = [ask([prompt()], fresh=fresh)[0].value for fresh in (False, True, False)]
    assert values == ["pass", "fail", "fail"]


def test_a_paid_failure_is_reused_by_its_own_run_only(ask, stub):
    stub.script = lambda call: "No."
    run = uuid.uuid4()
    assert [ask([prompt()], run_id=run)[0].status for _ in range(2)] == ["invalid"] * 2
    assert len(stub.calls) == 2
    stub.script = lambda call: None
    assert ask([prompt()], run_id=uuid.uuid4())[0].status == "ok"


def test_a_run_that_stopped_before_its_repair_goes_on_with_the_repair(ask, stub):
    run = uuid.uuid4()
    stub.queue(Said("No.", delay=0.8))
    assert ask([prompt()], run_id=run, carry_on=lambda share: False)[0].status == "cancelled"
    assert ask([prompt()], run_id=run)[0].status == "ok"
    assert [call.is_repair for call in stub.calls] == [False, True]


def test_each_trace_has_its_own_judgment_of_a_shared_call(ask, stub, judgments, api, project):
    for trace_id in ("a", "b", "b", "a"):
        ask([prompt(subject=Subject(trace_id=trace_id))])
    [original], [copy] = judgments(trace_id="a"), judgments(trace_id="b")
    assert (copy["cached_from"], copy["cost_usd"]) == (original["id"], 0)
    assert (copy["request"], copy["reply"]) == (original["request"], original["reply"])
    [spend] = api.get(f"/projects/{project['id']}/judgments/spend").json()
    assert (len(stub.calls), spend["n_calls"], spend["n_cached"]) == (1, 1, 1)


def test_a_preview_leaves_its_cost_and_none_of_its_text(ask, judgments):
    ask([prompt()], purpose=Purpose.PREVIEW)
    [judgment] = judgments()
    assert judgment["cost_usd"] > 0
    assert (judgment["request"], judgment["reply"], judgment["result"]) == (None, None, None)


def test_judgments_commit_as_calls_end_and_no_connection_waits_on_one(ask, stub, judgments):
    stub.script = lambda call: Said(delay=2 if call.data["output"] == "Answer 0" else 0)
    batch = threading.Thread(target=ask, args=[prompts(4)])
    batch.start()
    wait_for(lambda: len(judgments()) == 3 and engine().pool.checkedout() == 0)
    assert stub.in_flight == 1
    batch.join()


def test_a_stopped_batch_starts_no_more_calls_and_records_those_in_flight(ask, stub, judgments):
    stub.delay = 0.8
    replies = ask(prompts(50), options={"max_concurrency": 4}, carry_on=lambda share: False)
    assert [reply.status for reply in replies] == ["ok"] * 4 + ["cancelled"] * 46
    assert len(stub.calls) == len(judgments()) == 4


def test_a_project_deleted_during_a_call_fails_nothing(ask):
    assert ask([prompt()], project_id=uuid.uuid4())[0].status == "ok"
