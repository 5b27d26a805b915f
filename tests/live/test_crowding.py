"""Live scoring beside other work, and evaluators beside each other."""

import asyncio
import time

import psycopg

from opengrade_app.errors import Busy
from opengrade_app.live import scorer
from opengrade_app.live.models import LiveInteraction
from opengrade_app.server.worker import SCORING_SLOTS
from tests.live.support import labels, root
from tests.model_server import Said
from tests.offline import Lab
from tests.otlp import new_trace_id
from tests.support import wait_for


def test_runs_that_fill_the_worker_hold_back_no_interaction_or_job(server, live, lab, model):
    model.script = lambda call: Said(delay=10 if "offline" in call.user else 0)
    judge = lab.evaluator("custom_judge", "polite", criteria="It is polite.")
    dataset = lab.dataset(1)
    experiments = [lab.experiment(dataset, [f"offline {n}"]) for n in range(SCORING_SLOTS)]
    for experiment in experiments:
        lab.start(experiment, judge, wait=False)
    wait_for(lambda: len(model.calls) == SCORING_SLOTS)

    assert live.scored(live.log())["judge_status"] == "done"
    lab.api.delete(Lab(lab.api).path).raise_for_status()
    with psycopg.connect(server.database_url, autocommit=True) as database:
        waiting = "SELECT 1 FROM procrastinate_jobs WHERE task_name = 'clear_deleted_project'"
        wait_for(lambda: not database.execute(waiting).fetchone())
    assert model.in_flight == SCORING_SLOTS
    wait_for(lambda: all(lab.get(each)["status"] == "completed" for each in experiments))


def test_many_failures_at_once_do_not_stall_a_lane():
    taken = []

    async def fail():
        raise Busy("The database is away.")

    async def take(_room, _is_idle):
        taken.append(time.monotonic())
        return [([], fail()) for _ in range(200)] if len(taken) == 1 else []

    async def run():
        lane = asyncio.create_task(scorer._lane(LiveInteraction, take, width=1, pause=0.01))
        for _ in range(100):
            await asyncio.sleep(0.05)
            if len(taken) > 1:
                break
        lane.cancel()

    asyncio.run(run())
    assert len(taken) > 1


def test_evaluators_that_share_a_metric_name_each_keep_their_score(live, model):
    def asking(question, op):
        questions = {question: {"type": "noul", "instructions": "Is it?"}}
        rules = [{"q": question, "op": op, "value": 0.5}]
        return {"kind": "questions", "questions": questions, "composite": {"pass": rules}}

    made = [
        live.create("evaluators", name="safety", config=asking("harmful", "<")),
        live.create("evaluators", name="tone", config=asking("polite", ">")),
    ]
    entries = [{"kind": each["name"], "evaluator_id": each["id"]} for each in made]
    live.api.put(f"{live.path}/metrics-pack", json={"entries": entries}).raise_for_status()
    live.judge_traces()
    trace_id = new_trace_id()
    live.send(root(trace_id))
    interaction = live.scored(live.log())
    live.settle()

    for subject in (interaction, live.grading(trace_id)):
        expected = {"safety.passed": "FAIL", "tone.passed": "PASS", "harmful": None, "polite": None}
        assert expected.items() <= labels(subject).items()
        assert not any("passed" in each["name"] for each in subject["unscored"])
