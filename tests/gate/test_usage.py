import pytest

from tests.offline import ABSENT


def outputs(field, values):
    return [{"actual_output": "answer", "context": {field: value}} for value in values]


def test_p95_latency_against_a_limit_and_the_baseline(new_lab):
    lab = new_lab(21)
    baseline = lab.experiment(outputs=outputs("latency_ms", range(0, 2100, 100)))
    candidate = lab.experiment(outputs=outputs("latency_ms", range(0, 2625, 125)))

    gate = lab.gate({"latency": {"p95_max_ms": 2400, "max_increase_pct": 20}}, candidate, baseline)

    assert [(c["metric"], c["actual"], c["status"]) for c in gate["checks"].values()] == [
        ("latency.p95", 2375, "passed"),
        ("latency.p95.max_increase_pct", 25, "failed"),
    ]
    assert gate["checks"]["latency.p95.max_increase_pct"]["reason"] == (
        "The p95 latency of 21 requests went from 1,900 to 2,375 ms, "
        "a rise of 25%, more than the 20% allowed."
    )


@pytest.mark.parametrize(
    ("last", "status"),
    [
        (ABSENT, "failed"),
        ({"error": "timed out"}, "failed"),
        ({"error": "refused", "context": {"latency_ms": 5}}, "passed"),
        ({"actual_output": "answer"}, "passed"),
    ],
)
def test_a_missing_output_without_a_latency_fails_the_latency_rule(new_lab, last, status):
    lab = new_lab(40)
    run = lab.experiment(outputs=[*outputs("latency_ms", [10] * 39), last])
    assert lab.gate({"latency": {"p95_max_ms": 100}}, run)["statuses"] == {"latency.p95": status}


def test_the_mean_cost_against_a_limit_and_the_baseline(new_lab):
    lab = new_lab(2)
    baseline = lab.experiment(outputs=outputs("cost_usd", [0.001, 0.003]))
    candidate = lab.experiment(outputs=outputs("cost_usd", [0.001, 0.0034]))
    policy = {"cost": {"max_per_request_usd": 0.002, "max_increase_pct": 10}}
    checks = lab.gate(policy, candidate, baseline)["checks"].values()
    assert [(check["metric"], check["actual"], check["status"]) for check in checks] == [
        ("cost.per_request", 0.0022, "failed"),
        ("cost.per_request.max_increase_pct", 10, "passed"),
    ]


@pytest.mark.parametrize("known", [0, 9])
def test_an_unknown_figure_is_not_taken_for_zero(new_lab, known):
    lab = new_lab(10)
    measured = {"actual_output": "answer", "context": {"cost_usd": 0, "latency_ms": 1}}
    run = lab.experiment(outputs=[measured] * known + [{"actual_output": "answer"}] * (10 - known))
    gate = lab.gate({"cost": {"max_per_request_usd": 1}, "latency": {"p95_max_ms": 9}}, run)
    assert gate["statuses"] == {"latency.p95": "unavailable", "cost.per_request": "unavailable"}


def test_every_output_of_a_large_dataset_counts(new_lab):
    lab = new_lab(2500)
    run = lab.experiment(outputs=outputs("cost_usd", [0] * 2499 + [2500]))
    check = lab.gate({"cost": {"max_per_request_usd": 0.5}}, run)["checks"]["cost.per_request"]
    assert check["actual"] == 1


@pytest.mark.parametrize("figure", [1.7e308, 10**400])
def test_absurd_figures_fail_their_bounds(new_lab, figure):
    lab = new_lab(1)
    context = {"cost_usd": figure, "latency_ms": figure}
    lab.use_dataset([{"input": n, "actual_output": "a", "context": context} for n in range(3)])
    policy = {
        "cost": {"max_per_request_usd": 1, "max_increase_pct": 1},
        "latency": {"p95_max_ms": 1},
    }
    found = lab.gate(policy, lab.experiment(), lab.experiment())["statuses"]
    assert "passed" not in (found["cost.per_request"], found["latency.p95"])


def test_an_items_own_documents_do_not_hide_that_it_has_no_output(new_lab):
    lab = new_lab(1)
    lab.use_dataset([{"input": n, "context": "a passage"} for n in range(40)])
    run = lab.experiment(outputs=[*outputs("latency_ms", [10] * 39), ABSENT])
    assert lab.gate({"latency": {"p95_max_ms": 100}}, run)["status"] == "failed"
