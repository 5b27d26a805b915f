import pytest

TOPICS = [{"topic": "billing"}] * 10 + [{"topic": "search"}] * 30


def test_each_group_is_held_to_the_rules(new_lab):
    lab = new_lab([*TOPICS, {"topic": "rare"}, {}])
    latencies = [900] * 2 + [100] * 40
    outputs = [{"actual_output": "a", "context": {"latency_ms": each}} for each in latencies]
    baseline = lab.experiment(x=[1] * 10 + [0] * 10 + [1] * 22)
    candidate = lab.experiment(outputs=outputs, x=[0] * 8 + [1] * 34)
    policy = {"x": {"min": 0.7}, "latency": {"p95_max_ms": 500}, "regression": {}}

    gate = lab.gate(policy | {"groups": {"by": "topic"}}, candidate, baseline)

    assert lab.gate(policy, candidate, baseline)["status"] == "passed"
    assert {name: each for name, each in gate["statuses"].items() if "groups" in name} == {
        "groups.topic=billing.x.min": "failed",
        "groups.topic=billing.latency.p95": "failed",
        "groups.topic=billing.regression.x": "failed",
        "groups.topic=search.x.min": "passed",
        "groups.topic=search.latency.p95": "passed",
        "groups.topic=search.regression.x": "passed",
        "groups.topic": "skipped",
    }
    assert "'rare'" in gate["checks"]["groups.topic"]["reason"]


def test_groups_have_a_floor_of_their_own_even_without_a_regression_rule(new_lab):
    lab = new_lab(TOPICS)
    runs = lab.experiment(x=[0] + [1] * 39), lab.experiment(x=[1] * 40)
    name = "groups.topic=billing.regression.x"

    alone = lab.gate({"groups": {"by": "topic", "max_delta": -0.05}}, *runs)["statuses"]
    assert alone == {name: "failed", "groups.topic=search.regression.x": "passed"}
    policy = {"regression": {"max_delta": -0.05}, "groups": {"by": "topic"}}
    assert lab.gate(policy, *runs)["statuses"][name] == "failed"
    policy["groups"]["max_delta"] = -0.2
    assert lab.gate(policy, *runs)["status"] == "passed"


def test_min_items_and_metrics_narrow_what_is_checked(new_lab):
    lab = new_lab(TOPICS)
    run = lab.experiment(a=[1] * 40, b=[1] * 40)
    groups = {"by": "topic", "min_items": 11, "metrics": ["a", "typo"]}
    assert lab.gate({"a": {"min": 1}, "b": {"min": 1}, "groups": groups}, run)["statuses"] == {
        "a.min": "passed",
        "b.min": "passed",
        "groups.topic.typo": "unavailable",
        "groups.topic=search.a.min": "passed",
        "groups.topic": "skipped",
    }


@pytest.mark.parametrize("groups", [{"by": "tpoic"}, {"by": "topic", "min_items": 31}])
def test_no_group_to_check_fails_the_gate(new_lab, groups):
    lab = new_lab(TOPICS)
    gate = lab.gate({"x": {"min": 0}, "groups": groups}, lab.experiment(x=[1] * 40))
    assert gate["statuses"] == {"x.min": "passed", f"groups.{groups['by']}": "unavailable"}


def test_errors_are_counted_within_a_group_and_a_metric_may_not_apply_to_one(new_lab):
    lab = new_lab(TOPICS)
    run = lab.experiment(a=["ERROR"] + [1] * 39, b=["SKIPPED"] * 10 + [1] * 30)
    found = lab.gate({"a": {"min": 1}, "b": {"min": 1}, "groups": {"by": "topic"}}, run)["statuses"]
    assert (found["a.min"], found["groups.topic=billing.a.min"]) == ("passed", "unavailable")
    assert found["groups.topic=billing.b.min"] == "skipped"


def test_a_correction_counts_the_groups_tests_too(new_lab):
    lab = new_lab(TOPICS)
    runs = lab.experiment(x=[0] * 6 + [1] * 34), lab.experiment(x=[1] * 40)
    rule = {"regression": {"correction": "bonferroni"}}
    assert lab.gate(rule, *runs)["status"] == "failed"
    assert lab.gate(rule | {"groups": {"by": "topic"}}, *runs)["status"] == "passed"
