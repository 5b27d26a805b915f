import uuid

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from opengrade_app.db.engine import transaction
from opengrade_app.live import arrivals
from opengrade_app.live.schemas import LiveSettings
from opengrade_app.live.settings import is_sampled
from tests.live.support import causes, labels, retrieval, root
from tests.otlp import new_trace_id
from tests.support import wait_for


@pytest.fixture
def hurry(live, database):
    """Moves the project's traces and their wait into the past."""

    def run(seconds=10):
        past = {"id": live.project["id"], "seconds": seconds}
        with transaction() as session:
            for table, columns in (
                ("traces", ["updated_at"]),
                ("trace_arrivals", ["created_at", "due_at"]),
            ):
                moved = ", ".join(f"{c} = {c} - make_interval(secs => :seconds)" for c in columns)
                session.execute(text(f"UPDATE {table} SET {moved} WHERE project_id = :id"), past)

    return run


def test_checks_score_a_settled_trace_and_leave_no_row_where_they_cannot_apply(live):
    rag, plain, silent, bound = (new_trace_id() for _ in range(4))
    of_experiment = {
        "opengrade.experiment_id": str(uuid.uuid4()),
        "opengrade.dataset_item_id": str(uuid.uuid4()),
    }
    live.send(
        *(root(rag), retrieval(rag), root(plain), root(silent, None), retrieval(silent)),
        *(root(bound, **of_experiment), retrieval(bound)),
    )
    assert causes(live.grading(rag))["source_overlap"] == "waiting"
    live.settle()
    [score] = live.get(f"traces/{rag}/grading")["scores"]
    assert (score["name"], score["value"], score["source"]) == ("source_overlap", 1, "judge")
    for trace_id, reason in ((plain, "documents"), (silent, "No output"), (bound, "experiment")):
        grading = live.grading(trace_id)
        assert grading["scores"] == []
        assert reason in grading["unscored"][0]["reason"]
    assert "off" in live.grading(rag)["unscored"][-1]["reason"]


def test_a_late_span_regrades_and_a_repeated_one_does_not(live, model, hurry):
    live.judge_traces()
    trace_id = new_trace_id()
    outside = {"trace_id": trace_id, "name": "source_overlap", "source": "judge", "value": 0.25}
    live.create("trace-scores", scores=[outside])
    spans = (root(trace_id), retrieval(trace_id, "Bananas"))
    live.send(*spans)
    hurry()
    live.settle()
    before = live.grading(trace_id)["scores"]
    assert [score["value"] for score in before] == [1, 1, 0.25, 0]

    live.send(*spans)
    assert live.get("live-scoring")["n_waiting_traces"] == 0
    live.send(retrieval(trace_id, number=3))
    hurry()
    live.settle()
    after = live.grading(trace_id)["scores"]
    assert [score["value"] for score in after] == [1, 1, 0.25, 1]
    assert [score["id"] for score in after] == [score["id"] for score in before]
    # Only groundedness reads the documents.
    assert len(model.calls) == 3


def test_a_trace_with_no_root_waits_for_the_long_timeout(live, hurry):
    trace_id = new_trace_id()
    live.send(root(trace_id) | {"parentSpanId": "f" * 16}, retrieval(trace_id))
    hurry()

    def is_put_off():
        query = "SELECT due_at > now() + '1 minute' FROM trace_arrivals WHERE project_id = :id"
        with transaction() as session:
            return session.scalar(text(query), {"id": live.project["id"]})

    wait_for(is_put_off)
    assert "root span" in live.grading(trace_id)["unscored"][0]["reason"]
    hurry(600)
    live.settle()
    assert labels(live.grading(trace_id)) == {"source_overlap": "PASS"}


def test_judges_read_a_sample_until_the_budget_is_spent(live, model, hurry):
    live.judge_traces(0.5)
    trace_ids = [f"{number:032x}" for number in range(1, 21)]
    live.send(*(root(each, f"Answer {each}") for each in trace_ids))
    hurry()
    live.settle()
    found = {each: causes(live.grading(each)).get("answer_relevance") for each in trace_ids}
    assert set(found.values()) == {None, "sampled_out"}
    assert len(model.calls) == list(found.values()).count(None)

    live.judge_traces(1)
    live.api.put("/settings/llm", json={"daily_budget_usd": 0}).raise_for_status()
    live.send(root(late := new_trace_id()))
    hurry()
    live.settle()
    assert causes(live.grading(late))["answer_relevance"] == "over_budget"


def test_grading_gives_way_to_a_burst_and_then_catches_up(live, database):
    spans = [span for n in range(1, 301) for span in (root(f"{n:032x}"), retrieval(f"{n:032x}"))]
    live.send(*spans)
    with transaction() as session:
        assert arrivals.in_burst(session)
    live.settle()
    assert live.get("stats")["totals"]["n_live_scores"] == 300


@given(st.text(min_size=1), st.floats(0, 1), st.floats(0, 1))
def test_a_higher_rate_only_adds_traces(trace_id, one, other):
    rates = [0, *sorted([one, other]), 1]
    taken = [is_sampled(LiveSettings(judge_traces=True, sample_rate=r), trace_id) for r in rates]
    assert (taken, taken[0], taken[-1]) == (sorted(taken), False, True)
