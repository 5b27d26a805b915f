import subprocess
import sys
import threading
import uuid

import pytest
from sqlalchemy import text

from opengrade_app import ROOT
from opengrade_app.db.engine import transaction
from opengrade_app.llm import budgets
from opengrade_app.llm.occasion import Budget, Purpose
from tests.llm.support import prompt, prompts
from tests.model_server import Fault, Said
from tests.support import clean_environment, wait_for

COST = 0.00021
WORKER = """
import sys, uuid
from opengrade_app.llm.calls import call_models
from opengrade_app.llm.occasion import Occasion, Purpose
from tests.llm.support import prompts

fresh = sys.argv[3] == "fresh"
occasion = Occasion(purpose=Purpose.LIVE, project_id=uuid.UUID(sys.argv[1]), fresh=fresh)
replies = call_models(prompts(int(sys.argv[2]), max_tokens=500), occasion)
print(*(reply.status for reply in replies))
"""


@pytest.fixture(autouse=True)
def _new_day(database):
    with transaction() as session:
        session.execute(text("TRUNCATE budget_totals, budget_holds"))


def start_worker(server, project, n_calls, *, fresh):
    variables = {"DATABASE_URL": server.database_url, "OPENGRADE_DATA_DIR": str(server.data_dir)}
    command = [sys.executable, "-c", WORKER, project["id"], str(n_calls), "fresh" if fresh else ""]
    options = {"cwd": ROOT, "env": clean_environment(**variables), "stdout": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **options)


def run_workers(server, project, n_workers, n_calls):
    workers = [start_worker(server, project, n_calls, fresh=True) for _ in range(n_workers)]
    return [status for worker in workers for status in worker.communicate()[0].split()]


def spent(budget):
    with transaction() as session:
        return budgets.spent(session, budget)


def booked_seconds(stub):
    query = "SELECT extract(epoch FROM free_at - now()) FROM model_paces WHERE address = :address"
    with transaction() as session:
        return session.scalar(text(query), {"address": f"{stub.url}/v1"})


def test_calls_in_flight_reach_the_limit_and_no_more(ask, stub):
    stub.delay = 0.3
    options = {"max_concurrency": 5}
    batches = [
        threading.Thread(target=ask, args=[prompts(8, cache_scope=name), "openai", options])
        for name in "ab"
    ]
    for batch in batches:
        batch.start()
    for batch in batches:
        batch.join()
    assert (len(stub.calls), stub.most_in_flight) == (16, 5)


def test_a_short_batch_does_not_queue_behind_a_long_one(ask, stub):
    stub.delay = 0.1
    options = {"max_concurrency": 2}
    long = threading.Thread(target=ask, args=[prompts(40), "openai", options])
    long.start()
    wait_for(lambda: stub.calls)
    ask([prompt("urgent")], options=options)
    long.join()
    assert [call.data["output"] for call in stub.calls].index("urgent") < 30


def test_live_calls_do_not_queue_behind_many_batches(ask, stub):
    stub.delay = 0.5
    options = {"max_concurrency": 1}
    ask([prompt("warm up")], options=options, purpose=Purpose.LIVE)
    batches = [
        threading.Thread(target=ask, args=[[prompt(name)], "openai", options])
        for name in "abcdefgh"
    ]
    for batch in batches:
        batch.start()
    wait_for(lambda: len(stub.calls) > 2)
    ask([prompt("urgent")], options=options, purpose=Purpose.LIVE)
    for batch in batches:
        batch.join()
    assert stub.calls[-1].data["output"] != "urgent"


def test_a_request_in_flight_in_another_process_is_not_paid_for_again(server, project, model, ask):
    model.queue(Said(delay=4), Said(delay=4))
    other = start_worker(server, project, 2, fresh=False)
    wait_for(lambda: len(model.calls) == 2)
    replies = ask(prompts(3, max_tokens=500), options={"api_base": f"{model.url}/v1"})
    assert other.communicate()[0].split() == ["ok", "ok"]
    assert [reply.is_cached for reply in replies] == [True, True, False]
    assert len(model.calls) == 3


def test_calls_over_budget_use_none_of_the_request_rate(ask, stub):
    options = {"daily_budget_usd": 0, "requests_per_minute": 6}
    replies = ask(prompts(3), options=options, purpose=Purpose.LIVE)
    assert {reply.status for reply in replies} == {"over_budget"}
    assert booked_seconds(stub) is None


def test_one_huge_request_holds_the_others_back_for_a_minute_at_most(ask, stub):
    ask([prompt("a" * 35_000)], options={"tokens_per_minute": 1000})
    assert 0 < booked_seconds(stub) <= 60


def test_long_requests_use_up_the_token_rate(ask, stub):
    ask([prompt("warm up")])
    ask([prompt(letter * 35_000) for letter in "abc"], options={"tokens_per_minute": 1_200_000})
    assert stub.calls[-1].at - stub.calls[1].at >= 0.8


def test_workers_share_the_request_rate(api, server, project, model):
    api.put("/settings/llm", json={"requests_per_minute": 600})
    assert run_workers(server, project, 2, 25) == ["ok"] * 50
    # 4.9 s, less the time that a process takes over its very first call. Unshared, it is 2.4 s.
    assert model.calls[-1].at - model.calls[0].at >= 3.4


def test_the_daily_budget_holds_across_workers(api, server, project, model):
    model.delay = 0.2
    api.put("/settings/llm", json={"daily_budget_usd": 0.005})
    statuses = run_workers(server, project, 3, 30)
    assert set(statuses) == {"ok", "over_budget"}
    assert len(model.calls) == statuses.count("ok")
    # What is left is less than one call's reservation.
    assert 0.005 - 3 * COST < len(model.calls) * COST <= 0.005
    spent_today = api.get("/settings/llm").json()["spent_today_usd"]
    assert spent_today == pytest.approx(len(model.calls) * COST)


def test_an_unpriced_model_stops_at_the_token_cap(ask, stub):
    options = {"model": "ours", "daily_budget_tokens": 6000}
    replies = ask(prompts(20, max_tokens=500), options=options, purpose=Purpose.ESCALATION)
    assert len(stub.calls) == 5
    assert "6,000 tokens" in next(reply.error for reply in replies if reply.error)


def test_experiments_and_cached_answers_need_no_daily_budget(ask):
    options = {"daily_budget_usd": 0}
    ask([prompt("a")], options=options)
    replies = ask([prompt("a"), prompt("b")], options=options, purpose=Purpose.LIVE)
    assert [reply.status for reply in replies] == ["ok", "over_budget"]


def test_a_refused_call_costs_nothing_and_a_time_out_its_reservation(ask, stub):
    budget = Budget(uuid.uuid4().hex, 10**6, "tokens", "No more.")
    stub.queue(Fault(400))
    ask([prompt()], budget=budget)
    assert spent(budget) == 0
    stub.delay = 30
    ask([prompt(max_tokens=500)], options={"timeout_seconds": 0.2, "max_retries": 0}, budget=budget)
    assert spent(budget) > 1000


def test_the_reservation_of_a_dead_worker_counts_as_spent(ask, stub):
    budget = Budget(uuid.uuid4().hex, 10_000, "tokens", "No more.")
    with transaction() as session:
        budgets.reserve(session, [budgets.Hold(budget, 9500, seconds=-60)])
    [reply] = ask([prompt(max_tokens=500)], budget=budget)
    assert (reply.status, reply.error, stub.calls) == ("over_budget", "No more.", [])
