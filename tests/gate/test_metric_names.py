"""Evaluators that give several metrics, one of them a diagnostic with no verdict."""

import pytest
from sqlalchemy import text

from opengrade_app.db.engine import transaction


@pytest.fixture
def runs(new_lab, database):
    """The lab, then a candidate and a baseline scored by `agent` on `done`, `safe` and `stall`."""
    lab = new_lab([{"critical": True}] * 10)
    experiments = []
    for stall in (9, 1):
        experiments.append(lab.experiment())
        run = lab.score(experiments[-1], "agent", [1] * 10)
        # The API takes one metric a run from a client, so the other two are copied in.
        with transaction() as session:
            for statement in (
                "UPDATE scores SET name = 'done' WHERE run_id = :run",
                "UPDATE run_metrics SET metric = 'done' WHERE run_id = :run",
                """INSERT INTO run_metrics SELECT (jsonb_populate_record(m, more)).*
                FROM run_metrics m, (VALUES ('{"metric": "safe", "position": 1}'::jsonb),
                    ('{"metric": "stall", "position": 2, "direction": "lower"}')) AS _(more)
                WHERE run_id = :run""",
                """INSERT INTO scores SELECT (jsonb_populate_record(s, more || key)).*
                FROM scores s, (VALUES ('{"name": "safe"}'::jsonb),
                    (jsonb_build_object('name', 'stall', 'label', NULL, 'value', :stall))
                ) AS _(more),
                LATERAL (SELECT jsonb_build_object('id', md5(s.id::text || more))) k(key)
                WHERE run_id = :run""",
            ):
                session.execute(text(statement), {"run": run["id"], "stall": stall})
    return lab, *experiments


def test_a_rule_names_a_metric_or_all_of_an_evaluators(runs):
    lab, candidate, _baseline = runs
    policy = {"done": {"min": 1}, "agent.stall": {"max": 5}, "agent": {"min": 0}}
    assert lab.gate(policy, candidate)["statuses"] == {
        "done.min": "passed",
        "agent.stall.max": "failed",
        "agent.done.min": "passed",
        "agent.safe.min": "passed",
        "agent.stall.min": "passed",
    }


def test_a_diagnostic_is_compared_and_gates_only_when_named(runs):
    lab, *sides = runs
    assert [each["name"] for each in lab.compare(*sides)["regressions"]] == ["agent.stall"]
    assert lab.compare(*sides, "/items", metric="stall")["items"][0]["status"] == "regression"
    assert (
        lab.gate({"regression": {"max_new_failures": 0}, "critical": {}}, *sides)["status"]
        == "passed"
    )
    named = {"regression": {"metrics": ["stall"], "max_new_failures": {"stall": 0}}}
    assert lab.gate(named | {"critical": {"metrics": ["stall"]}}, *sides)["statuses"] == {
        "critical.stall.failures": "unavailable",
        "regression.stall": "failed",
        "regression.stall.new_failures": "unavailable",
    }
