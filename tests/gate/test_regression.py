import pytest

from tests.offline import ABSENT


def statuses(lab, rule, candidate, baseline):
    return lab.gate({"regression": rule}, candidate, baseline)["statuses"]


def test_the_rule_fails_what_compare_calls_a_regression(new_lab):
    lab = new_lab(20)
    baseline = lab.experiment(down=[1] * 20, up=[0] * 20, noisy=[1] * 20)
    candidate = lab.experiment(down=[0, 1] * 10, up=[1] * 20, noisy=[0] + [1] * 19, new=[0] * 20)

    gate = lab.gate({"regression": {}}, candidate, baseline)

    assert (gate["status"], gate["baseline_experiment_id"]) == ("failed", baseline)
    assert gate["statuses"] == {
        "regression.down": "failed",
        "regression.noisy": "passed",
        "regression.up": "passed",
    }
    (compared,) = lab.compare(candidate, baseline)["regressions"]
    check = gate["checks"]["regression.down"]
    assert (check["actual"], check["reason"]) == (compared["delta"], compared["sentence"])
    assert "could detect a drop of" in gate["checks"]["regression.noisy"]["reason"]


@pytest.mark.parametrize(
    ("floor", "status"), [(-0.05, "passed"), (-0.04, "failed"), (0.05, "failed")]
)
@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_the_floor_fails_a_loss_that_the_test_cannot_show(new_lab, direction, floor, status):
    lab = new_lab(20)
    good = int(direction == "higher")
    baseline, candidate = lab.experiment(), lab.experiment()
    lab.score(baseline, "x", [good] * 20, direction=direction)
    lab.score(candidate, "x", [1 - good] + [good] * 19, direction=direction)
    assert statuses(lab, {"max_delta": floor}, candidate, baseline) == {"regression.x": status}


def test_the_floor_is_not_met_by_easy_items_that_the_baseline_never_had(new_lab):
    lab = new_lab(10)
    baseline = lab.experiment(x=[1] * 5 + [0] * 5)
    lab.add_items([{"input": f"easy {n}"} for n in range(10)])
    candidate = lab.experiment(x=[1] * 4 + [0] * 6 + [1] * 10)
    assert statuses(lab, {"max_delta": -0.05}, candidate, baseline) == {"regression.x": "failed"}


def test_too_few_pairs_fail_the_gate_unless_allowed(new_lab):
    lab = new_lab(4)
    runs = lab.experiment(x=[0, 1, 1, 1]), lab.experiment(x=[1] * 4)
    allowed = {"allow_insufficient_n": True}
    assert statuses(lab, {}, *runs) == {"regression.x": "unavailable"}
    assert lab.gate({"regression": allowed}, *runs)["status"] == "passed"
    assert statuses(lab, allowed | {"max_delta": -0.1}, *runs) == {"regression.x": "failed"}


def test_a_gate_that_compared_nothing_does_not_pass(new_lab):
    lab = new_lab(6)
    good, skipped = lab.experiment(x=[1] * 6), lab.experiment(x=["SKIPPED"] * 6)
    edited = lab.experiment()
    lab.score(edited, "x", [1] * 6, config={"version": 2})
    cases = [
        (good, lab.experiment()),
        (lab.experiment(), good),
        (lab.experiment(y=[1] * 6), good),
        (skipped, lab.experiment(x=["SKIPPED"] * 6)),
        (skipped, good),
        (good, lab.experiment(x=["ERROR"] * 6)),
        (edited, good),
        (good, good),
    ]
    lab.use_dataset([{"input": f"unrelated {n}"} for n in range(6)])
    cases.append((lab.experiment(x=[1] * 6), good))
    for candidate, baseline in cases:
        gate = lab.gate({"regression": {"allow_insufficient_n": True}}, candidate, baseline)
        assert gate["status"] == "failed"
        assert "unavailable" in gate["statuses"].values()


def test_a_metric_that_the_candidate_dropped_fails_unless_left_out_by_name(new_lab):
    lab = new_lab(6)
    runs = lab.experiment(kept=[1] * 6), lab.experiment(kept=[1] * 6, dropped=[1] * 6)
    assert statuses(lab, {}, *runs)["regression.dropped"] == "unavailable"
    assert statuses(lab, {"metrics": ["kept"]}, *runs) == {"regression.kept": "passed"}
    assert statuses(lab, {"metrics": ["typo"]}, *runs) == {"regression.typo": "unavailable"}


def test_a_metric_that_applies_to_no_item_is_reported_and_does_not_block(new_lab):
    lab = new_lab(6)
    runs = [lab.experiment(x=[1] * 6, judge=["SKIPPED"] * 6) for _ in range(2)]
    gate = lab.gate({"regression": {"max_new_failures": 0}}, *runs)
    assert (gate["status"], gate["statuses"]["regression.judge"]) == ("passed", "skipped")
    assert statuses(lab, {"metrics": ["judge"]}, *runs) == {"regression.judge": "unavailable"}


def test_errors_in_the_baseline_make_the_rule_unavailable(new_lab):
    lab = new_lab(10)
    baseline = lab.experiment(x=[1] * 8 + ["ERROR"] * 2)
    gate = lab.gate({"regression": {}}, lab.experiment(x=[1] * 8 + [0] * 2), baseline)
    assert gate["checks"]["regression.x"]["reason"].startswith("In the baseline, 8 of 10 scored")
    assert gate["status"] == "failed"


def test_with_a_correction_the_adjusted_p_value_decides(new_lab):
    lab = new_lab(30)
    baseline = lab.experiment(slight=[1] * 30, same=[1] * 30, large=[1] * 30)
    candidate = lab.experiment(slight=[0] * 6 + [1] * 24, same=[1] * 30, large=[0] * 30)
    assert statuses(lab, {}, candidate, baseline)["regression.slight"] == "failed"

    checks = lab.gate({"regression": {"correction": "holm"}}, candidate, baseline)["checks"]

    assert checks["regression.large"]["status"] == "failed"
    assert checks["regression.slight"]["status"] == "passed"
    assert "adjusted p = 0.062" in checks["regression.slight"]["reason"]


def test_new_failures_are_counted_however_many_were_fixed(new_lab):
    lab = new_lab(60)
    baseline = lab.experiment(x=[1] * 25 + [0] * 35)
    candidate = lab.experiment(x=[0] * 25 + [1] * 35)

    checks = lab.gate({"regression": {"max_new_failures": 24}}, candidate, baseline)["checks"]

    check = checks["regression.x.new_failures"]
    assert checks["regression.x"]["status"] == "passed"
    assert (check["status"], check["actual"], len(check["items"])) == ("failed", 25, 20)
    assert check["items"][0] == {
        "dataset_item_id": lab.item_ids[0],
        "input": "question 0",
        "candidate_label": "FAIL",
        "baseline_label": "PASS",
    }
    found = statuses(lab, {"max_new_failures": 25}, candidate, baseline)
    assert found["regression.x.new_failures"] == "passed"


def test_a_new_failure_passed_most_repeats_before_and_does_not_now(new_lab):
    lab = new_lab(60)
    baseline = lab.experiment(x=[(1, 1, 0), (1, 0), 1, 1, 1, 1] + [1] * 54)
    candidate = lab.experiment(x=[0, 0, (1, 1, 0), (1, 0), "ERROR", ABSENT] + [1] * 54)
    checks = lab.gate({"regression": {"max_new_failures": 0}}, candidate, baseline)["checks"]
    items = checks["regression.x.new_failures"]["items"]
    assert [(item["input"], item["candidate_label"]) for item in items] == [
        ("question 0", "FAIL"),
        ("question 3", "FAIL"),
        ("question 4", "ERROR"),
        ("question 5", None),
    ]


def test_new_failures_can_be_limited_by_metric(new_lab):
    lab = new_lab(20)
    baseline = lab.experiment(a=[1] * 20, b=[1] * 20)
    candidate = lab.experiment(a=[0] + [1] * 19, b=[0] + [1] * 19)
    assert statuses(lab, {"max_new_failures": {"a": 0, "typo": 9}}, candidate, baseline) == {
        "regression.a": "passed",
        "regression.b": "passed",
        "regression.a.new_failures": "failed",
        "regression.typo.new_failures": "unavailable",
    }


@pytest.mark.parametrize(("n", "status"), [(70, "failed"), (71, "passed"), (4, "unavailable")])
def test_a_dataset_too_small_to_detect_a_drop_fails(new_lab, n, status):
    lab = new_lab(n)
    runs = lab.experiment(x=[1] * n), lab.experiment(x=[1] * n)
    checks = lab.gate({"regression": {"max_detectable_delta": 0.1}}, *runs)["checks"]
    check = checks["regression.x.min_detectable_delta"]
    assert (check["status"], check["threshold"]) == (status, 0.1)
    assert ("0.1 needs about 71 items" in check["reason"]) == (n == 70)


@pytest.mark.parametrize(("n", "status"), [(124, "failed"), (125, "passed"), (4, "unavailable")])
def test_ties_prove_a_margin_only_when_there_are_enough(new_lab, n, status):
    lab = new_lab(n)
    runs = lab.experiment(x=[0.9] * n), lab.experiment(x=[0.9] * n)
    checks = lab.gate({"regression": {"non_inferiority_margin": 0.03}}, *runs)["checks"]
    check = checks["regression.x.non_inferiority"]
    assert (check["status"], check["threshold"]) == (status, -0.03)


def test_the_margin_is_held_against_the_lower_end_of_the_interval(new_lab):
    lab = new_lab(200)
    runs = lab.experiment(x=[0.2, 0.9] * 100), lab.experiment(x=[0.9, 0.2] * 100)
    checks = lab.gate({"regression": {"non_inferiority_margin": 0.03}}, *runs)["checks"]
    check = checks["regression.x.non_inferiority"]
    assert (checks["regression.x"]["status"], check["status"]) == ("passed", "failed")
    assert check["actual"] == pytest.approx(lab.compare(*runs)["metrics"][0]["ci_low"])


@pytest.mark.parametrize(
    ("rule", "settings", "check"),
    [
        ("regression", {}, "regression.safe"),
        ("groups", {"by": "topic", "max_delta": -0.1}, "groups.topic.regression.safe"),
    ],
)
def test_a_baseline_that_was_scored_again_in_part_hides_no_loss(new_lab, rule, settings, check):
    lab = new_lab([{"topic": "billing"}] * 8)
    baseline = lab.experiment(right=[1] * 8, safe=[1] * 8)
    lab.put_outputs(baseline, [{"actual_output": "corrected"}] * 8)
    lab.score(baseline, "right", [1] * 8)
    candidate = lab.experiment(right=[1] * 8, safe=[0] * 8)

    gate = lab.gate({rule: settings}, candidate, baseline)
    assert (gate["status"], gate["statuses"][check]) == ("failed", "unavailable")
    narrowed = {rule: settings | {"metrics": ["right"]}}
    assert lab.gate(narrowed, candidate, baseline)["status"] == "passed"


def test_an_id_of_any_shape_that_names_no_experiment_is_not_found(new_lab):
    lab = new_lab(1)
    for ids in (["exp_123"], [lab.experiment(), "exp_baseline"]):
        assert lab.request_gate({"regression": {}}, *ids).status_code == 404
