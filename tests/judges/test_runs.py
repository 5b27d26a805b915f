from collections import Counter

import httpx
import pytest

from tests.judges.test_questions import TONE
from tests.model_server import Fault, ModelServer, Said
from tests.offline import Lab, body
from tests.support import Server, wait_for

COST = 0.00021


@pytest.fixture
def lab(api, project):
    return Lab(api, project)


def polite(lab):
    return lab.evaluator("custom_judge", "polite", criteria="It is polite.", scale="binary")


def answered(lab, dataset, text="answer"):
    return lab.experiment(dataset, [f"{text} {n}" for n in range(len(dataset["items"]))])


def number_of(call):
    return int(call.data["output"].split()[-1])


def only_run(lab, experiment):
    [run] = lab.get(experiment, "runs")
    return run


def judgments(lab):
    return body(lab.api.get(f"{lab.path}/judgments", params={"limit": 1000}))["items"]


def test_a_run_links_each_score_to_its_judgment_and_adds_up_its_cost(lab, model):
    judge, experiment = polite(lab), answered(lab, lab.dataset(5))
    [run] = lab.evaluate(experiment, judge)["runs"]
    assert (run["status"], run["metadata"]["cost_usd"]) == ("passed", pytest.approx(5 * COST))
    for result in run["results"]:
        judgment = body(lab.api.get(f"/judgments/{result['metadata']['judgment_id']}"))
        assert (judgment["evaluator_id"], judgment["run_id"]) == (judge["id"], run["id"])
        assert judgment["dataset_item_id"] == result["dataset_item_id"]
    [spend] = body(lab.api.get(f"{lab.path}/judgments/spend"))
    assert (spend["evaluator_name"], spend["n_calls"], spend["input_tokens"]) == ("polite", 5, 5000)


def test_the_expected_cost_leaves_out_what_is_cached(lab, model):
    judge, experiment = polite(lab), answered(lab, lab.dataset(300))
    [before] = lab.get(experiment, "estimate", evaluator_ids=judge["id"])
    assert (before["expected_calls"], model.calls) == (300, [])
    assert 300 * COST / 2 < before["expected_cost_usd"] < 300 * COST * 2
    [first] = lab.evaluate(experiment, judge)["runs"]
    [again] = lab.evaluate(experiment, judge)["runs"]
    assert first["metadata"]["expected_cost_usd"] == before["expected_cost_usd"]
    assert (again["metadata"]["expected_cost_usd"], again["metadata"]["cost_usd"]) == (0, 0)
    assert (len(model.calls), again["metrics"]) == (300, first["metrics"])


def test_an_unpriced_run_has_no_cost_and_not_zero(api, lab, model):
    api.put("/settings/llm", json={"model": "ours"})
    [run] = lab.evaluate(answered(lab, lab.dataset(3)), polite(lab))["runs"]
    spend = run["metadata"]
    assert (spend["expected_cost_usd"], spend["cost_usd"], spend["n_unpriced"]) == (None, None, 3)


@pytest.mark.parametrize(("n_bad", "warnings"), [(2, None), (3, ["judge_output_invalid"])])
def test_over_a_fifth_of_unreadable_replies_is_a_warning(lab, model, n_bad, warnings):
    model.script = lambda call: "Seems fine to me." if number_of(call) < n_bad else None
    [run] = lab.evaluate(answered(lab, lab.dataset(10)), polite(lab))["runs"]
    [totals] = run["metrics"]
    assert (totals["n_scored"], totals["n_error"], totals["mean_score"]) == (10 - n_bad, n_bad, 1)
    assert run["metadata"].get("warnings") == warnings


def test_a_judge_that_errors_on_the_hard_items_shows_no_improvement(lab, model):
    judge, dataset = polite(lab), lab.dataset(10)
    baseline, candidate = answered(lab, dataset, "old"), answered(lab, dataset, "new")
    model.script = lambda call: None if number_of(call) < 6 else {"verdict": "fail"}
    lab.evaluate(baseline, judge)
    model.script = lambda call: None if number_of(call) < 6 else Fault(400)
    lab.evaluate(candidate, judge)
    totals = lab.totals(candidate)["polite"]
    assert (totals["n_scored"], totals["n_items"], totals["n_error"]) == (6, 10, 4)
    metrics = lab.get(candidate, f"compare/{baseline['id']}")["metrics"]
    assert "improved" not in {metric["status"] for metric in metrics}
    check = {"experiment_id": candidate["id"], "policy": {"polite": {"min": 0.5}}}
    assert body(lab.api.post(f"{lab.path}/release-check", json=check))["status"] == "failed"


def test_runs_judged_by_different_models_are_not_compared(api, lab, model):
    judge, dataset = polite(lab), lab.dataset(6)
    baseline, candidate = answered(lab, dataset), answered(lab, dataset)
    lab.evaluate(baseline, judge)
    api.put("/settings/llm", json={"model": "gpt-4o"})
    lab.evaluate(candidate, judge)
    metrics = lab.get(candidate, f"compare/{baseline['id']}")["metrics"]
    assert {metric["status"] for metric in metrics} == {"config_mismatch"}
    assert "judged by gpt-4o and the baseline by" in metrics[0]["sentence"]


def test_a_failed_application_fails_without_a_call(lab, model):
    [run] = lab.evaluate(lab.experiment(lab.dataset(1)), polite(lab))["runs"]
    assert [(each["score"], each["label"]) for each in run["results"]] == [(0, "FAIL")]
    assert model.calls == []


def test_each_question_is_a_metric_of_the_run(lab, model):
    judge, dataset = lab.create("evaluators", name="tone", config=TONE), lab.dataset(5)
    baseline, candidate = answered(lab, dataset), answered(lab, dataset)
    [run] = lab.evaluate(baseline, judge)["runs"]
    assert {each["text_value"] for each in run["results"] if each["metric"] == "flaw"} == {"none"}
    totals = lab.totals(baseline)
    assert (totals["polite"]["mean_score"], totals["tone_passed"]["pass_rate"]) == (1, 0)
    lab.evaluate(candidate, judge)
    assert lab.get(candidate, f"compare/{baseline['id']}")["regressions"] == []


def score_with_the_pack(lab):
    context = {"documents": [{"id": "d", "text": "Open at 9."}]}
    item = {"input": "When?", "expected_output": "At 9", "actual_output": "9", "context": context}
    dataset = lab.dataset([item | {"metadata": {"expected_doc_ids": ["d"]}}])
    scored = body(lab.api.post(f"/experiments/{lab.experiment(dataset)['id']}/evaluate-pack"))
    assert scored["experiment"]["status"] == "completed"
    status = {run["evaluator_name"]: run["status"] for run in scored["runs"]}
    return [status[name] for name in ("mrr", "context_precision", "groundedness", "correctness")]


def test_the_default_pack_has_judges(lab, model):
    assert score_with_the_pack(lab) == ["passed"] * 4


def test_with_no_model_the_rest_of_the_pack_still_runs(lab):
    assert score_with_the_pack(lab) == ["passed"] + ["skipped"] * 3


def test_a_run_shows_progress_within_a_batch_and_stops_calling_once_cancelled(api, lab, model):
    api.put("/settings/llm", json={"max_concurrency": 4})
    model.script = lambda call: Said(delay=0 if len(model.calls) <= 10 else 3)
    experiment = answered(lab, lab.dataset(200))
    body(lab.start(experiment, polite(lab), wait=False), 202)
    wait_for(lambda: only_run(lab, experiment)["n_done"] == 10)
    assert only_run(lab, experiment)["metadata"]["cost_usd"] > 0
    body(api.post(f"/experiments/{experiment['id']}/cancel"))
    assert only_run(lab, experiment)["status"] == "cancelled"
    wait_for(lambda: "n_judged" in only_run(lab, experiment)["metadata"])
    assert len(model.calls) == len(judgments(lab)) <= 18
    assert only_run(lab, experiment)["metadata"]["n_calls"] == len(model.calls)


def test_a_killed_worker_resumes_and_pays_for_no_finished_call_again(tmp_path):
    with (
        ModelServer() as model,
        Server(tmp_path, "--no-ui") as server,
        httpx.Client(base_url=f"{server.url}/api/v1", timeout=120, trust_env=False) as api,
    ):
        api.put("/settings/llm", json=model.settings())

        def usual(call):
            return "No idea." if number_of(call) % 10 == 0 else None

        # The first batch is scored, the second is under way, and every later call hangs.
        model.script = lambda call: usual(call) if number_of(call) < 140 else Said(delay=600)
        lab = Lab(api)
        experiment = answered(lab, lab.dataset(150))
        body(lab.start(experiment, polite(lab), wait=False), 202)
        wait_for(lambda: len(judgments(lab)) == 140 + 14)
        server.child("worker").kill()
        model.script = usual
        wait_for(lambda: lab.get(experiment)["status"] == "completed")

        run = body(api.get(f"/evaluation-runs/{only_run(lab, experiment)['id']}"))
        assert (
            list(Counter(each["dataset_item_id"] for each in run["results"]).values()) == [1] * 150
        )
        assert Counter(each["label"] for each in run["results"]) == {"PASS": 135, "ERROR": 15}
        asked = Counter((number_of(call), call.is_repair) for call in model.calls)
        assert {times for (number, _), times in asked.items() if number < 140} == {1}
        assert run["metadata"]["n_calls"] == 150 + 15
