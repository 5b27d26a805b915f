from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from sqlalchemy import text

from opengrade_app.db.engine import transaction
from tests.monitoring.support import post_scores
from tests.offline import UNKNOWN, body


def test_a_rule_fires_once_resolves_and_logs_both(watched):
    rule = watched.rule(name="Errors")
    assert (rule["state"], rule["min_samples"], rule["notifies"]) == ("no_data", 10, False)
    assert rule["description"] == "Error rate over 1 hour is above 20%"
    watched.traffic(9, errors=5)
    assert watched.evaluate()[0]["state"] == "no_data"
    watched.traffic(1)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: watched.evaluate()[0], range(4)))
    assert {(each["state"], each["value"]) for each in results} == {("firing", 0.5)}
    watched.traffic(15)
    assert watched.evaluate()[0]["state"] == "ok"
    events = watched.events(rule_id=rule["id"])
    assert [(each["event"], each["value"], each["delivery_status"]) for each in events] == [
        ("firing", 0.5, "skipped"),
        ("resolved", 0.2, "skipped"),
    ]
    assert "Now: 50% (n = 10)" in events[0]["message"]


def test_a_short_gap_in_the_data_does_not_announce_an_incident_again(watched, server):
    rule = watched.rule("score_fail_rate", score_name="quality", min_samples=1)
    [trace_id] = watched.traffic(1)

    def states_after(*scores):
        for score in scores:
            post_scores(watched, (trace_id, "quality", score))
            yield watched.evaluate()[0]["state"]

    assert list(states_after(0, "ERROR", 0, "ERROR")) == ["firing", "no_data"] * 2
    assert len(watched.events()) == 1
    with psycopg.connect(server.database_url) as connection:
        aged = "UPDATE alert_rules SET last_notified_at = now() - interval '2 hours' WHERE id = %s"
        connection.execute(aged, [rule["id"]])
    assert list(states_after(0, "ERROR", 1)) == ["firing", "no_data", "ok"]
    assert [each["event"] for each in watched.events()] == ["firing", "firing", "resolved"]


def test_every_metric_reads_what_monitoring_shows(watched):
    usage = {"llm.token_count.prompt": 10, "llm.token_count.completion": 5, "llm.cost.total": 0.5}
    first, second, *_ = watched.traffic(3, errors=1, attributes=usage)
    [slow] = watched.traffic(1, ms=1100)
    watched.traffic(5, minutes_ago=61)
    post_scores(
        watched,
        (first, "quality", 0),
        (second, "quality", 0.5),
        (slow, "quality", "ERROR", {"source": "judge"}),
        (second, "quality", 1, {"source": "judge"}),
    )
    expected = {
        "error_rate": 0.25,
        "latency_p50_ms": 100,
        "latency_p90_ms": 800,
        "latency_p99_ms": 1070,
        "traffic": 4,
        "cost_usd": 1.5,
        "total_tokens": 45,
        "needs_review": 2,
        "score_mean": 0.5,
        "score_fail_rate": 1 / 3,
        "judge_error_rate": 0.5,
    }
    for metric in expected:
        watched.rule(metric, min_samples=1, score_name="quality")
    watched.rule("score_mean", name="own", min_samples=1, score_name="quality", score_source="sdk")
    watched.rule("traffic", name="elsewhere", environment="staging")
    found = {each["name"]: each["value"] for each in watched.evaluate()}
    assert found == pytest.approx(expected | {"own": 0.25, "elsewhere": 0})


def test_a_change_scales_totals_and_a_rise_from_zero_fires(watched):
    watched.traffic(40, minutes_ago=90)
    watched.traffic(10, errors=1)
    watched.rule("traffic", -0.2, condition="change", operator="lt", baseline_minutes=120)
    watched.rule("error_rate", 5, condition="change")
    drop, rise = watched.evaluate()
    assert [drop[key] for key in ("state", "value", "observed", "baseline")] == [
        "firing",
        -0.5,
        10,
        20,
    ]
    assert [rise[key] for key in ("state", "value", "baseline")] == ["firing", None, 0]


def test_an_anomaly_is_measured_against_past_windows(watched):
    watched.rule("latency_p50_ms", 3, condition="anomaly", operator="abs", min_samples=1)
    watched.traffic(1, ms=150)
    watched.traffic(1, ms=90, minutes_ago=180)
    watched.traffic(1, ms=100, minutes_ago=240)
    assert watched.evaluate()[0]["state"] == "no_data"
    watched.traffic(1, ms=110, minutes_ago=300)
    watched.evaluate()
    [rule] = watched.get("/alert-rules")
    found = [rule[key] for key in ("state", "last_value", "last_observed", "last_baseline")]
    assert found == ["firing", 5, 150, 100]


def test_a_firing_rule_repeats_when_its_time_has_come(watched, database):
    rule = watched.rule("traffic", 1, operator="lt", repeat_minutes=30)
    watched.evaluate()
    watched.evaluate()
    assert len(watched.events()) == 1
    with transaction() as session:
        age = "UPDATE alert_rules SET last_notified_at = now() - interval '31 min' WHERE id = :id"
        session.execute(text(age), {"id": rule["id"]})
    watched.evaluate()
    assert [each["event"] for each in watched.events()] == ["firing", "firing"]


def test_only_a_changed_condition_resets_the_state(watched):
    rule = watched.rule("traffic", 1, operator="lt", repeat_minutes=30, version="1")
    watched.evaluate()
    renamed = body(watched.change(rule, name="Quiet", repeat_minutes=None))
    assert (renamed["state"], renamed["repeat_minutes"], renamed["version"]) == (
        "firing",
        None,
        "1",
    )
    changed = body(watched.change(rule, metric="error_rate"))
    assert (changed["state"], changed["last_value"], changed["min_samples"]) == (
        "no_data",
        None,
        10,
    )
    assert watched.change(rule, threshold=None).status_code == 422
    assert watched.change(rule, metric="score_mean").status_code == 400
    body(watched.change(rule, enabled=False))
    assert watched.evaluate() == []
    assert watched.call("DELETE", f"/alert-rules/{rule['id']}").status_code == 204
    assert watched.events() == []
    for method, path in [("GET", rule["id"]), ("DELETE", "x"), ("POST", f"{UNKNOWN}/test")]:
        assert watched.call(method, f"/alert-rules/{path}").status_code == 404


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"metric": "mood"}, 422),
        ({"window_minutes": 4}, 422),
        ({"threshold": 5}, 400),
        ({"metric": "score_mean"}, 400),
        ({"operator": "abs"}, 400),
        ({"metric": "needs_review", "condition": "change"}, 400),
        ({"condition": "anomaly", "baseline_minutes": 120}, 400),
        ({"webhook_url": "hooks/secret"}, 400),
    ],
)
def test_a_rule_that_could_not_work_is_refused(watched, fields, status):
    assert watched.try_rule(**fields).status_code == status
    assert watched.get("/alert-rules") == []


def test_a_private_webhook_needs_the_operators_leave(watched, server):
    answer = watched.try_rule(webhook_url=f"{server.url}/secret")
    assert answer.status_code == 400
    assert "OPENGRADE_ALLOWED_HOSTS" in answer.text
    assert "secret" not in answer.text
