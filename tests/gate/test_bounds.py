import pytest

from tests.offline import ABSENT


def test_a_mean_within_and_outside_its_bounds(new_lab):
    lab = new_lab(3)
    run = lab.experiment("nightly", quality=[0.7, 0.8, 0.9])

    met = lab.gate({"quality": {"min": 0.8, "max": 0.8}}, run)
    missed = lab.gate({"quality": {"min": 0.8001}}, run)

    assert (met["status"], met["experiment_id"], met["experiment_name"]) == (
        "passed",
        run,
        "nightly",
    )
    assert met["statuses"] == {"quality.min": "passed", "quality.max": "passed"}
    assert missed["summary"] == "The gate failed: of 1 check, 1 failed."
    assert missed["checks"]["quality.min"] == {
        "metric": "quality.min",
        "status": "failed",
        "actual": 0.8,
        "threshold": 0.8001,
        "reason": "The mean (3 of 3 scored) is 0.8, below the minimum of 0.8001.",
        "items": [],
    }


def test_a_near_miss_is_not_rounded_up_to_the_bound(new_lab):
    lab = new_lab(1)
    gate = lab.gate({"quality": {"min": 0.8}}, lab.experiment(quality=[0.79996]))
    assert "0.79996, below the minimum of 0.8" in gate["checks"]["quality.min"]["reason"]


def test_an_item_with_many_repeats_weighs_once(new_lab):
    lab = new_lab(2)
    gate = lab.gate({"right": {"min": 0.6}}, lab.experiment(right=[(1, 1, 1, 1), 0]))
    assert gate["checks"]["right.min"]["actual"] == 0.5


def test_a_metric_without_current_scores_fails_the_gate(new_lab):
    lab = new_lab(2)
    stale = lab.experiment(right=[1, 1])
    lab.put_outputs(stale, [{"actual_output": "changed"}] * 2)
    for run, advice in [
        (stale, "score it again"),
        (lab.experiment(rihgt=[1, 1]), "it has rihgt"),
        (lab.experiment(right=["SKIPPED"] * 2), "2 skipped"),
        (lab.experiment(right=[ABSENT] * 2), "0 of 2 scored"),
    ]:
        gate = lab.gate({"right": {"min": 0}}, run)
        assert (gate["status"], gate["statuses"]) == ("failed", {"right.min": "unavailable"})
        assert advice in gate["checks"]["right.min"]["reason"]


@pytest.mark.parametrize(
    ("results", "status"),
    [
        ([1] * 38 + ["ERROR"] * 2, "passed"),
        ([1] * 37 + ["ERROR"] * 3, "unavailable"),
        ([1] * 8 + ["ERROR"] * 2 + ["SKIPPED"] * 30, "unavailable"),
        ([(1, "ERROR")] * 40, "unavailable"),
        ([1] * 30 + ["FAIL"] * 10, "unavailable"),
    ],
)
def test_over_five_percent_of_errors_make_a_rule_unavailable(new_lab, results, status):
    lab = new_lab(40)
    gate = lab.gate({"judge": {"min": 0.5}}, lab.experiment(judge=results))
    assert gate["statuses"] == {"judge.min": status}


@pytest.mark.parametrize(("lost", "status"), [(2, "passed"), (3, "unavailable")])
@pytest.mark.parametrize("how", ["SKIPPED", ABSENT])
def test_so_does_losing_over_five_percent_of_what_the_baseline_scored(new_lab, how, lost, status):
    lab = new_lab(40)
    baseline = lab.experiment(judge=[1] * 40)
    candidate = lab.experiment(judge=[how] * lost + [1] * (40 - lost))
    gate = lab.gate({"judge": {"min": 0.5}, "regression": {}}, candidate, baseline)
    assert gate["statuses"] == {"judge.min": status, "regression.judge": status}


def test_an_application_failure_counts_against_the_mean(new_lab):
    lab = new_lab(1)
    lab.use_dataset([{"input": n, "expected_output": "yes"} for n in range(4)])
    evaluator = lab.lab.evaluator(name="exact")
    run = lab.experiment(outputs=[{"actual_output": "yes"}] * 2 + [{"error": "crashed"}, ABSENT])
    lab.call("POST", f"/experiments/{run}/evaluate", {"evaluator_ids": [evaluator["id"]]})
    check = lab.gate({"exact": {"min": 0.9}}, run)["checks"]["exact.min"]
    assert (check["status"], check["actual"]) == ("failed", 0.5)


def test_logged_metrics_have_a_check_for_each_bound(new_lab):
    lab = new_lab(1)
    run = lab.experiment()
    lab.log(run, cost_usd=2.5, accuracy=0.9)
    rules = {"cost_usd": {"min": 0, "max": 2}, "accuracy": {"min": 0.8}, "never": {"max": 1}}
    assert lab.gate({"experiment_metrics": rules}, run)["statuses"] == {
        "experiment_metrics.cost_usd.min": "passed",
        "experiment_metrics.cost_usd.max": "failed",
        "experiment_metrics.accuracy.min": "passed",
        "experiment_metrics.never.max": "unavailable",
    }


@pytest.mark.parametrize(
    ("before", "after", "kind", "bound", "actual", "status"),
    [
        (0.3, 0.31, "max_increase", 0.01, 0.01, "passed"),
        (0.3, 0.32, "max_increase", 0.01, 0.02, "failed"),
        (0.9, 0.8, "max_decrease", 0.1, -0.1, "passed"),
        (0.9, 0.7, "max_decrease", 0.1, -0.2, "failed"),
        (0.7, 0.9, "max_decrease", 0, 0.2, "passed"),
        (200, 250, "max_increase_pct", 20, 25, "failed"),
        (-200, -250, "max_decrease_pct", 20, -25, "failed"),
        (200, 170, "max_decrease_pct", 20, -15, "passed"),
        (0, 0, "max_increase_pct", 0, 0, "passed"),
        (0, 0.1, "max_increase_pct", 500, None, "failed"),
        (0, 0.1, "max_decrease_pct", 5, None, "passed"),
        (-1.7e308, 1.7e308, "max_increase", 1, None, "failed"),
        (None, 1, "max_increase", 1, None, "unavailable"),
        (1, None, "max_increase", 1, None, "unavailable"),
    ],
)
def test_bounds_relative_to_the_baseline(new_lab, before, after, kind, bound, actual, status):
    lab = new_lab(1)
    baseline, candidate = lab.experiment(), lab.experiment()
    for run, value in ((baseline, before), (candidate, after)):
        lab.log(run, **{"other" if value is None else "opengrade.error_rate": value or 0})
    policy = {"experiment_metrics": {"opengrade.error_rate": {kind: bound}}}
    checks = lab.gate(policy, candidate, baseline)["checks"]
    check = checks[f"experiment_metrics.opengrade.error_rate.{kind}"]
    assert (check["actual"], check["status"]) == (actual, status)
