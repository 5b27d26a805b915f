"""Gating and promoting from `evaluate`."""

import pytest

import opengrade

pytestmark = pytest.mark.usefixtures("connected")

ROWS = [
    {"input": letter, "expected_output": letter.upper(), "topic": "t", "critical": letter == "a"}
    for letter in "abcdef"
]
POLICY = {"regression": {"max_delta": -0.05}}


def release(task=str.upper, rows=ROWS, metrics="exact_match", **options):
    defaults = {"baseline": "alias:main", "policy": POLICY, "promote": "main"}
    return opengrade.evaluate(rows, task, metrics, **defaults | options)


@pytest.fixture
def promoted(client, project):
    return lambda: {
        each["name"]: each["experiment_id"] for each in client.aliases.list(project["id"])
    }


def test_only_a_pass_moves_the_alias(promoted, client, project):
    first = release(version="v1")
    worse = release(lambda text: "?", version="v2")
    assert (first.passed, worse.passed, worse.promoted_to) == (True, False, None)
    assert promoted() == {"main": first.experiment_id}
    assert "The gate failed" in str(worse)

    grown = release(rows=[*ROWS, ("g", "G")], version="v3")
    assert promoted() == {"main": grown.experiment_id}
    forced = release(lambda text: "?", force=True, version="v4")
    assert (forced.passed, promoted()) == (False, {"main": forced.experiment_id})
    assert [entry["note"] for entry in client.aliases.history(project["id"], "main")[:2]] == [
        "forced, although the gate failed (version v4)",
        "gate passed (version v3)",
    ]


@pytest.mark.parametrize("promote", [None, "other"])
def test_a_missing_baseline_fails_unless_this_is_to_become_it(promoted, promote):
    assert (release(promote=promote).passed, promoted()) == (False, {})


def test_a_first_promotion_checks_every_rule_that_needs_no_baseline():
    policy = POLICY | {
        "exact_match": {"min": 0.9},
        "latency": {"p95_max_ms": 60_000, "max_increase_pct": 10},
        "cost": {"max_increase_pct": 10},
        "experiment_metrics": {"opengrade.error_rate": {"max": 0, "max_increase": 0}},
        "critical": {},
        "groups": {"by": "topic", "max_delta": -0.1, "metrics": ["exact_match", "cost"]},
    }
    result = release(lambda text: "A", policy=policy)

    assert {check.metric: check.status for check in result.gate.checks} == {
        "exact_match.min": "failed",
        "latency.p95": "passed",
        "experiment_metrics.opengrade.error_rate.max": "passed",
        "critical.exact_match.failures": "passed",
        "groups.topic=t.exact_match.min": "failed",
        "baseline": "skipped",
    }
    assert result.promoted_to is None


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"task": lambda text: 1 / 0}, "failed on every item"),
        ({"metrics": opengrade.metric(lambda input: 1 / (input != "a"), name="m")}, "1 of 6 items"),
        ({"metrics": "mrr"}, "No metric scored"),
    ],
)
def test_a_broken_run_does_not_become_the_first_baseline(promoted, options, reason):
    result = release(**options)
    assert (result.passed, promoted()) == (False, {})
    assert reason in result.gate.checks[0].reason


def test_an_alias_that_moves_during_the_run_is_gated_against(client, project, promoted):
    better = release(policy={"exact_match": {"min": 1}}, promote=None, baseline=None)

    def task(_text):
        client.aliases.set(project["id"], "main", better.experiment_id)
        return "?"

    assert (release(task).passed, promoted()) == (False, {"main": better.experiment_id})
