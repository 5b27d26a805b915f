import uuid

import pytest

from tests.offline import Exam


@pytest.fixture(scope="module")
def lab(api):
    return Exam(api, api.post("/projects", json={"name": uuid.uuid4().hex}).json(), 5)


@pytest.fixture(scope="module")
def scored(lab):
    return lab.experiment(right=[1] * 5)


@pytest.mark.parametrize(
    ("policy", "advice"),
    [
        ({}, "no rules"),
        ({"regression": None}, "no rules"),
        ([], "policy"),
        ({"right": {}}, "policy.right: The rule needs min or max"),
        ({"right": None}, "min, max"),
        ({"right": 0.8}, "min, max"),
        ({"right": {"minimum": 0.8}}, "'minimum' is not one of its keys: min, max"),
        ({"right": {"min": True}}, "policy.right.min: Input should be a number"),
        ({"right": {"min": "high"}}, "number"),
        ({"right": {"min": "nan"}}, "finite"),
        ({"right": {"min": 10**400}}, "number"),
        ({"regresion": {}}, "Did you mean 'regression'?"),
        ({"regression": {"max_drop": 1}}, "max_delta"),
        ({"regression": {"correction": "sidak"}}, "holm"),
        ({"regression": {"max_new_failures": -1}}, "policy.regression.max_new_failures: "),
        ({"regression": {"max_new_failures": {"x": -1}}}, "policy.regression.max_new_failures.x: "),
        ({"regression": {"max_new_failures": {}}}, "max_new_failures"),
        ({"regression": {"non_inferiority_margin": -0.03}}, "greater than or equal to 0"),
        ({"regression": {"metrics": []}}, "at least 1"),
        ({"latency": {}}, "p95_max_ms"),
        ({"cost": {"max_increase_pct": -1}}, "greater than or equal to 0"),
        ({"experiment_metrics": {}}, "at least 1"),
        ({"experiment_metrics": {"cost": {"min": 2, "max": 1}}}, "min is above its max"),
        ({"experiment_metrics": {"no spaces": {"min": 1}}}, "cannot be a metric's key"),
        ({"groups": {"by": "topic"}}, "no rule to repeat"),
        ({"groups": {}, "regression": {}}, "policy.groups.by"),
    ],
)
def test_an_invalid_policy_is_refused_with_advice(lab, scored, policy, advice):
    response = lab.request_gate(policy, scored, scored)
    assert response.status_code == 400
    assert advice in response.json()["detail"]


def test_a_policy_past_a_limit_is_unprocessable(lab, scored):
    names = [f"m{n}" for n in range(1001)]
    for policy in ({name: {"min": 1} for name in names}, {"groups": {"by": "a", "metrics": names}}):
        response = lab.request_gate(policy, scored, scored)
        assert response.status_code == 422
        assert "at most 1" in response.json()["detail"]


def test_a_logged_metrics_rule_without_a_bound_is_unprocessable(lab, scored):
    assert lab.request_gate({"experiment_metrics": {"cost": {}}}, scored).status_code == 422


@pytest.mark.parametrize(
    "policy",
    [
        {"regression": {}},
        {"groups": {"by": "topic", "max_delta": 0}},
        {"latency": {"max_increase_pct": 0}},
        {"cost": {"max_increase_pct": 10}},
        {"experiment_metrics": {"cost": {"max_decrease": 0}}},
    ],
)
def test_relative_rules_need_a_baseline_given_or_stored(lab, scored, policy):
    response = lab.request_gate(policy, scored)
    assert response.status_code == 400
    assert "baseline_experiment_id" in response.json()["detail"]
    linked = lab.experiment(fields={"baseline_experiment_id": scored})
    assert lab.gate(policy, linked)["baseline_experiment_id"] == scored


def test_unknown_and_foreign_ids_are_not_found(api, lab, scored, new_lab):
    policy, foreign = {"right": {"min": 0}}, new_lab(1).experiment()
    for ids in ([str(uuid.uuid4())], [foreign], [scored, foreign]):
        assert lab.request_gate(policy, *ids).status_code == 404
    body = {"experiment_id": scored, "policy": policy}
    assert api.post("/projects/no-such-project/release-check", json=body).status_code == 404
