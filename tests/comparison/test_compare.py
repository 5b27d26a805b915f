import uuid

import numpy as np
import pytest

from opengrade_app import limits
from tests.offline import ABSENT, Exam

SUBSETS = ["regressions", "improved", "unchanged", "config_mismatches", "insufficient_n"]


def only_metric(lab, candidate, baseline, **params):
    (metric,) = lab.compare(candidate, baseline, **params)["metrics"]
    return metric


def test_each_metric_has_a_status_and_is_in_that_subset(new_lab):
    lab = new_lab(20)
    few = [1] * 4 + [ABSENT] * 16
    baseline = lab.experiment(down=[1] * 20, up=[0] * 20, same=[1, 0] * 10, few=few, old=[1] * 20)
    candidate = lab.experiment(down=[0] * 20, up=[1] * 20, same=[0, 1] * 10, few=few, new=[1] * 20)
    lab.score(baseline, "edited", [1] * 20, config={"version": 1})
    lab.score(candidate, "edited", [0] * 20, config={"version": 2})

    found = lab.compare(candidate, baseline)

    assert {subset: [each["metric"] for each in found[subset]] for subset in SUBSETS} == {
        "regressions": ["down"],
        "improved": ["up"],
        "unchanged": ["same"],
        "config_mismatches": ["edited"],
        "insufficient_n": ["few"],
    }
    assert (found["candidate_only"], found["baseline_only"]) == (["new"], ["old"])
    assert len(found["metrics"]) == len(found["candidate_runs"]) == len(found["baseline_runs"]) == 5
    assert found["verdict"]["outcome"] == "mixed"


def test_passes_and_fails_get_newcombe_and_mcnemar(new_lab):
    lab = new_lab(50)
    candidate = lab.experiment(right=[1] * 20 + [1] * 12 + [0] * 2 + [0] * 16)
    baseline = lab.experiment(right=[1] * 20 + [0] * 12 + [1] * 2 + [0] * 16)

    found = only_metric(lab, candidate, baseline)

    assert (found["candidate"], found["baseline"], found["delta"]) == (0.64, 0.44, 0.2)
    assert (found["ci_low"], found["ci_high"]) == pytest.approx((0.0562, 0.3292), abs=1e-4)
    assert found["p_value"] == pytest.approx(2 * (1 + 14 + 91) / 2**14)
    assert (found["method"], found["status"], found["n_paired"]) == ("newcombe", "improved", 50)
    assert (found["n_fixed"], found["n_broken"], found["n_tied"]) == (12, 2, 36)
    assert found["sentence"] == "Better on 50 paired items (+0.2, 95% interval +0.0562 to +0.329)."


def test_graded_scores_get_the_bootstrap_and_their_pass_rate_its_own_test(new_lab):
    lab = new_lab(30)
    before = np.linspace(0.7, 1, 30)
    baseline = lab.experiment(quality=before.tolist())
    candidate = lab.experiment(quality=(before * 0.9).tolist())

    found = only_metric(lab, candidate, baseline)

    assert (found["method"], found["status"]) == ("bootstrap", "regression")
    assert found["ci_low"] < found["delta"] == -0.085 < found["ci_high"]
    assert (found["n_worse"], found["n_broken"]) == (30, 0)
    assert (found["pass_rate"]["delta"], found["pass_rate"]["status"]) == (0, "unchanged")


def test_under_five_pairs_show_the_delta_and_no_interval(new_lab):
    lab = new_lab(4)
    found = only_metric(lab, lab.experiment(right=[0] * 4), lab.experiment(right=[1] * 4))
    assert (found["status"], found["delta"], found["n_paired"]) == ("insufficient_n", -1, 4)
    assert found["ci_low"] is found["p_value"] is found["min_detectable_delta"] is None


def test_a_difference_under_a_hundredth_is_unchanged_and_still_has_an_interval(new_lab):
    lab = new_lab(10)
    found = lab.compare(lab.experiment(quality=[0.795] * 10), lab.experiment(quality=[0.8] * 10))
    assert found["metrics"][0]["status"] == "unchanged"
    assert found["metrics"][0]["ci_high"] == pytest.approx(-0.005)
    assert found["verdict"]["sentence"] == "The difference on quality is under 0.01."


def test_no_clear_difference_says_what_could_have_been_detected(new_lab):
    lab = new_lab(20)
    found = lab.compare(lab.experiment(right=[1] * 20), lab.experiment(right=[1] * 20))
    assert found["verdict"] == {
        "outcome": "no_clear_difference",
        "sentence": "There is no clear difference on right, "
        "where a drop of 0.28 could have been detected.",
    }
    assert found["metrics"][0]["items_needed"][:2] == [
        {"drop": 0.1, "n_items": 71},
        {"drop": 0.05, "n_items": 150},
    ]


def test_where_lower_is_better_a_rise_is_a_regression(new_lab):
    lab = new_lab(10)
    baseline, candidate = lab.experiment(), lab.experiment()
    lab.score(baseline, "steps", [3, 4] * 5, direction="lower", threshold=5)
    lab.score(candidate, "steps", [5, 7] * 5, direction="lower", threshold=5)

    found = only_metric(lab, candidate, baseline)

    assert (found["status"], found["delta"], found["n_broken"]) == ("regression", 2.5, 5)
    assert found["pass_rate"]["delta"] == -0.5
    assert only_metric(lab, baseline, candidate)["status"] == "improved"


def test_a_judge_that_errors_on_the_hard_items_is_no_improvement(new_lab):
    lab = new_lab(10)
    baseline = lab.experiment(judge=[1] * 6 + [0] * 4)
    candidate = lab.experiment(judge=[1] * 6 + ["ERROR"] * 4)

    found = lab.compare(candidate, baseline)
    gate = lab.gate({"judge": {"min": 0.5}, "regression": {}}, candidate, baseline)

    (metric,) = found["metrics"]
    assert (metric["status"], metric["paired_delta"], metric["n_paired"]) == ("unchanged", 0, 6)
    assert metric["candidate_counts"] == {
        "n_items": 10,
        "n_scored": 6,
        "n_error": 4,
        "n_skipped": 0,
    }
    assert metric["n_fixed"] == 0
    assert found["verdict"]["outcome"] == "inconclusive"
    assert "6 of 10 scored, 4 errors" in found["verdict"]["sentence"]
    assert gate["status"] == "failed"
    assert gate["statuses"] == {"judge.min": "unavailable", "regression.judge": "unavailable"}
    assert all("6 of 10 scored, 4 errors" in each["reason"] for each in gate["checks"].values())


def test_the_verdict_withholds_a_gain_but_not_a_loss_when_many_scores_are_missing(new_lab):
    lab = new_lab(30)
    baseline = lab.experiment(judge=[0.5] * 30)
    gained = lab.compare(lab.experiment(judge=[0.9] * 20 + ["ERROR"] * 10), baseline)
    lost = lab.compare(lab.experiment(judge=[0.1] * 20 + ["ERROR"] * 10), baseline)
    assert gained["verdict"]["outcome"] == "inconclusive"
    assert "better" not in gained["verdict"]["sentence"]
    assert lost["verdict"]["outcome"] == "worse"


def test_skipped_items_stay_out_of_the_pairs(new_lab):
    lab = new_lab(8)
    baseline = lab.experiment(judge=[1] * 6 + ["SKIPPED"] * 2)
    found = only_metric(lab, lab.experiment(judge=[1] * 6 + [0] * 2), baseline)
    assert (found["delta"], found["paired_delta"], found["n_paired"]) == (-0.25, 0, 6)
    assert found["baseline_counts"]["n_skipped"] == 2


def test_a_side_without_scores_is_unavailable(new_lab):
    lab = new_lab(6)
    found = only_metric(lab, lab.experiment(judge=["ERROR"] * 6), lab.experiment(judge=[1] * 6))
    assert (found["status"], found["candidate"], found["delta"]) == ("unavailable", None, None)


def test_another_config_gives_a_mismatch_and_is_never_ranked(new_lab):
    lab = new_lab(10)
    baseline, candidate = lab.experiment(), lab.experiment()
    lab.score(baseline, "judge", [0] * 10, config={"prompt": 1})
    lab.score(candidate, "judge", [1] * 10, config={"prompt": 2})

    found = lab.compare(candidate, baseline)

    (metric,) = found["metrics"]
    assert (metric["status"], metric["delta"], metric["ci_low"]) == ("config_mismatch", None, None)
    assert metric["n_fixed"] == 0
    assert found["verdict"]["outcome"] == "inconclusive"


def test_repeats_pair_as_item_means(new_lab):
    lab = new_lab(6)
    baseline = lab.experiment(right=[(1, 1, 1, 1)] + [1] * 5)
    candidate = lab.experiment(right=[(1, 0, 0, 0)] + [(1, 1, "SKIPPED")] * 5)
    found = only_metric(lab, candidate, baseline)
    assert (found["method"], found["n_paired"], found["delta"]) == ("bootstrap", 6, -0.125)
    assert found["n_broken"] == 1


def test_labels_without_scores_are_compared_as_passes_and_fails(new_lab):
    lab = new_lab(10)
    failing = lab.experiment(judge=["FAIL"] * 10)
    found = only_metric(lab, failing, lab.experiment(judge=["PASS"] * 10))
    assert (found["status"], found["delta"]) == ("regression", -1)
    passing = lab.experiment(judge=["PASS"] * 10)
    assert only_metric(lab, passing, lab.experiment(judge=[0.7] * 10))["status"] == "unchanged"


def test_items_pair_across_dataset_versions(new_lab):
    lab = new_lab(20)
    baseline = lab.experiment(right=[1] * 20)
    lab.add_items([{"input": "a new question"}])
    found = only_metric(lab, lab.experiment(right=[0] * 10 + [1] * 11), baseline)
    assert (found["n_paired"], found["paired_delta"], found["status"]) == (20, -0.5, "regression")
    assert found["candidate_counts"]["n_scored"] == 21


def test_equal_items_pair_one_to_one(new_lab):
    lab = new_lab(1)
    lab.use_dataset([{"input": "again"}] * 6)
    baseline = lab.experiment(right=[1] * 6)
    lab.use_dataset([{"input": "again"}] * 8)
    assert only_metric(lab, lab.experiment(right=[1] * 8), baseline)["n_paired"] == 6


def test_the_interval_depends_on_neither_item_order_nor_runs(new_lab):
    before, after = np.random.default_rng(1).random((2, 25)).tolist()
    lab = new_lab(25)
    first = only_metric(lab, lab.experiment(quality=after), lab.experiment(quality=before))
    lab.use_dataset([{"input": f"other {n}"} for n in range(25)])
    again = lab.experiment(quality=after[::-1]), lab.experiment(quality=before[::-1])
    assert only_metric(lab, *again) == first


def test_the_latest_run_counts_unless_runs_or_evaluators_are_named(new_lab):
    lab = new_lab(10)
    baseline, candidate = lab.experiment(other=[1] * 10), lab.experiment(other=[1] * 10)
    old_baseline = lab.score(baseline, "right", [0] * 10)
    old = lab.score(candidate, "right", [0] * 10)
    lab.score(baseline, "right", [1] * 10)
    latest = lab.score(candidate, "right", [1] * 10)

    by_evaluator = lab.compare(candidate, baseline, evaluator_ids=[old["evaluator_id"]])

    assert [metric["delta"] for metric in by_evaluator["metrics"]] == [0]
    assert by_evaluator["candidate_runs"] == [
        {"evaluator_id": old["evaluator_id"], "run_id": latest["id"], "metadata": {}}
    ]
    assert only_metric(lab, candidate, baseline, candidate_run_ids=[old["id"]])["delta"] == -1
    named = {"baseline_run_ids": [old_baseline["id"]]}
    assert only_metric(lab, candidate, baseline, **named)["delta"] == 1
    path = f"/experiments/{candidate}/compare/{baseline}"
    assert lab.api.get(path, params={"baseline_run_ids": old["id"]}).status_code == 400


def test_stale_runs_are_not_compared(new_lab):
    lab = new_lab(6)
    baseline, candidate = lab.experiment(right=[1] * 6), lab.experiment(right=[1] * 6)
    lab.put_outputs(candidate, [{"actual_output": "changed"}] * 6)
    found = lab.compare(candidate, baseline)
    assert (found["metrics"], found["verdict"]["outcome"]) == ([], "inconclusive")


def test_slices_show_a_loss_that_the_whole_hides(new_lab):
    lab = new_lab([{"topic": "billing"}] * 10 + [{"topic": "search"}] * 10 + [{}] * 2)
    baseline = lab.experiment(right=[1] * 10 + [0] * 10 + [1, 1])
    candidate = lab.experiment(right=[0] * 10 + [1] * 10 + [1, 1])

    found = lab.compare(candidate, baseline, group_by="topic")

    assert found["metrics"][0]["status"] == "unchanged"
    assert [(g["value"], g["n_items"], g["metrics"][0]["status"]) for g in found["groups"]] == [
        ("billing", 10, "regression"),
        ("search", 10, "improved"),
        (None, 2, "insufficient_n"),
    ]


def test_a_key_with_too_many_values_is_refused(new_lab):
    lab = new_lab([{"id": n} for n in range(limits.SLICES + 1)])
    path = f"/experiments/{lab.experiment()}/compare/{lab.experiment()}"
    response = lab.api.get(path, params={"group_by": "id"})
    assert response.status_code == 422
    assert "201 values" in response.json()["detail"]


def test_logged_metrics_and_code_revisions_are_set_side_by_side(new_lab):
    lab = new_lab(1)
    baseline = lab.experiment()
    candidate = lab.experiment(fields={"git": {"commit": "1a2b3c4", "branch": "fix"}})
    lab.log(baseline, cost=0.3, old=1)
    lab.log(candidate, cost=0.5, new=2)

    found = lab.compare(candidate, baseline)

    assert found["experiment_metrics"] == [
        {"key": "cost", "candidate": 0.5, "baseline": 0.3, "delta": 0.2},
        {"key": "new", "candidate": 2, "baseline": None, "delta": None},
        {"key": "old", "candidate": None, "baseline": 1, "delta": None},
    ]
    assert (found["candidate_git"]["commit"], found["baseline_git"]) == ("1a2b3c4", None)


@pytest.mark.parametrize("size", [limits.SCORE_MAGNITUDE, 5e-324])
def test_extreme_scores_give_figures(new_lab, size):
    lab = new_lab(6)
    candidate, baseline = lab.experiment(x=[size, -size] * 3), lab.experiment(x=[-size, 0] * 3)
    found = only_metric(lab, candidate, baseline)
    assert found["ci_low"] <= found["delta"] <= found["ci_high"]


def test_an_unknown_experiment_or_one_of_another_project_is_not_found(api, new_lab):
    ours = new_lab(1).experiment()
    other = api.post("/projects", json={"name": uuid.uuid4().hex}).json()
    for baseline in (Exam(api, other, 1).experiment(), uuid.uuid4(), "nonsense"):
        for path in ("", "/items", "/export", "/items/export"):
            assert api.get(f"/experiments/{ours}/compare/{baseline}{path}").status_code == 404


def test_logged_metrics_whose_difference_no_float_holds(new_lab):
    lab = new_lab(1)
    baseline, candidate = lab.experiment(), lab.experiment()
    lab.log(baseline, x=-1.7e308)
    lab.log(candidate, x=1.7e308)
    assert lab.compare(candidate, baseline)["experiment_metrics"][0]["delta"] is None
