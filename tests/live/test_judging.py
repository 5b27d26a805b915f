import uuid

import pytest
from sqlalchemy import text

from opengrade_app.db.engine import transaction
from tests.live.support import POLITE, causes, labels
from tests.model_server import Said
from tests.support import wait_for

JUDGED = {"answer_relevance": "PASS", "groundedness": "PASS", "source_overlap": "PASS"}


def ids(interaction):
    return [score["id"] for score in interaction["scores"]]


def test_judges_score_an_interaction_and_their_spend_is_counted(live, model):
    live.create("evaluators", name="polite", config=POLITE | {"live": True})
    live.create("evaluators", name="offline", config=POLITE)
    scored = live.scored(live.log())
    assert labels(scored) == JUDGED | {"polite": "PASS"}
    judgment_id = scored["scores"][0]["metadata"]["judgment_id"]
    judgment = live.api.get(f"/judgments/{judgment_id}").json()
    assert (judgment["purpose"], judgment["interaction_id"]) == ("live", scored["id"])
    stats = live.get("stats")
    assert {each["evaluator_name"]: each["n_calls"] for each in stats["evaluators"]} == {
        "answer_relevance": 1,
        "groundedness": 1,
        "polite": 1,
    }
    totals = stats["totals"]
    assert (totals["n_interactions"], totals["n_live_scores"]) == (1, 4)
    assert totals["cost_usd"] == pytest.approx(3 * 0.00021)
    assert live.get("stats", since="2999-01-01T00:00:00Z")["totals"]["n_calls"] == 0


def test_an_unreadable_reply_is_no_score_and_a_rescore_mends_it(live, model):
    model.script = lambda call: "Seems fine to me."
    failed = live.scored(live.log())
    assert (failed["judge_status"], causes(failed)["groundedness"]) == ("error", "failed")
    assert [score["score"] for score in failed["scores"]] == [None, None, 1]
    assert live.listed(failed_only=True) == []
    warnings = live.get("live-interactions", search="nothing")["judge_warnings"]
    assert [each["warnings"] for each in warnings] == [["judge_output_invalid"]] * 2

    model.script = lambda call: None
    mended = live.rescored(failed)
    assert (mended["judge_error"], labels(mended), ids(mended)) == (None, JUDGED, ids(failed))
    assert live.get("live-interactions")["judge_warnings"] == []


def test_the_budget_stops_the_judges_and_costs_no_earlier_score(live, model):
    earlier = live.scored(live.log())
    live.api.put("/settings/llm", json={"daily_budget_usd": 0}).raise_for_status()
    later = live.scored(live.log(answer="The shop opens."))
    assert (causes(later)["groundedness"], labels(later)["source_overlap"]) == (
        "over_budget",
        "PASS",
    )
    again = live.rescored(earlier)
    assert labels(again) == JUDGED
    assert "daily budget" in again["judge_error"]
    assert len(model.calls) == 2


def test_a_slow_reply_holds_no_other_interaction_back(live, model):
    model.script = lambda call: Said(delay=8 if "slow" in call.user else 0)
    slow, *quick = [live.log(answer=answer) for answer in ("slow", "a", "b", "c")]
    assert [live.scored(each)["judge_status"] for each in quick] == ["done"] * 3
    assert causes(live.read(slow))["groundedness"] == "waiting"
    assert live.scored(slow)["judge_status"] == "done"


def test_a_lapsed_claim_is_taken_over_with_nothing_doubled_or_paid_twice(live, model, database):
    first = live.scored(live.log())
    with transaction() as session:
        lapse = (
            "UPDATE live_interactions SET judge_status = 'running', claim = :claim, due_at = now()"
        )
        session.execute(text(f"{lapse} WHERE id = :id"), {"id": first["id"], "claim": uuid.uuid4()})
    wait_for(lambda: live.read(first)["scored_at"] != first["scored_at"])
    assert (ids(live.read(first)), len(model.calls)) == (ids(first), 2)


def test_a_built_in_judge_leaves_a_name_that_the_project_uses(live, model):
    live.create("evaluators", name="groundedness", config={"kind": "exact_match"})
    assert labels(live.scored(live.log()))["groundedness (live)"] == "PASS"
    assert len(live.get("evaluators", name="groundedness")) == 1
