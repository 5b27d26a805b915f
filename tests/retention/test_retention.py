import uuid
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import insert, text

from opengrade_app.db.engine import transaction
from opengrade_app.llm.models import Judgment
from opengrade_app.retention.purge import BATCH
from tests.monitoring.support import post_scores, store_interaction
from tests.offline import Lab, body
from tests.otlp import new_trace_id, span
from tests.support import wait_for

OLD = 8 * 24 * 60
LONG_AGO = datetime.now(UTC) - timedelta(minutes=OLD)


def sql(statement, project):
    with transaction() as session:
        result = session.execute(text(statement), {"project": project["id"]})
        return result.scalar() if result.returns_rows else None


def count(table, project):
    return sql(f"SELECT count(*) FROM {table} WHERE project_id = :project", project)


def store_judgment(project, **subject):
    call = {"purpose": "live", "provider": "openai", "model": "m", "status": "ok", "attempts": 1}
    judgment = Judgment(project_id=uuid.UUID(project["id"]), **call, **subject)
    with transaction() as session:
        session.execute(insert(Judgment).values(judgment.model_dump()))


def test_a_purge_deletes_what_its_dry_run_counted_and_spares_what_is_in_use(watched, api, database):
    project = watched.get("")
    source, answered, expired, *_ = watched.traffic(BATCH + 10, minutes_ago=OLD)
    [bound] = watched.traffic(
        1, minutes_ago=OLD, attributes={"opengrade.experiment_id": str(uuid.uuid4())}
    )
    [recent] = watched.traffic(1)
    lab = Lab(api, project)
    dataset = lab.dataset([{"input": "q", "source_trace_id": source}])
    output = {"dataset_item_id": dataset["items"][0]["id"], "trace_id": answered}
    body(lab.put_outputs(lab.experiment(dataset), output))
    Lab(api).dataset([{"input": "another project's", "source_trace_id": expired}])

    post_scores(watched, *((each, "old", 1) for each in (source, bound, recent, new_trace_id())))
    watched.rule("traffic", 0)
    watched.evaluate()
    sql("UPDATE scores SET updated_at = '2020-01-01' WHERE project_id = :project", project)
    sql("UPDATE alert_events SET created_at = '2020-01-01' WHERE project_id = :project", project)
    post_scores(watched, (expired, "new", 1), (new_trace_id(), "new", 1))
    asked = store_interaction(watched, ("grounded", 1, "PASS"), created_at=LONG_AGO)
    kept = store_interaction(watched, ("grounded", 1, "PASS"), source_trace_id=expired)
    store_judgment(project, trace_id=expired)
    store_judgment(project, interaction_id=asked)
    store_judgment(project, interaction_id=kept, trace_id=expired)
    store_judgment(project, trace_id=source, created_at=LONG_AGO)

    going = {"traces": BATCH + 8, "spans": BATCH + 8, "live_interactions": 1}
    going |= {"scores": 3, "judgments": 2, "alert_events": 1}
    before = {table: count(table, project) for table in going}
    assert body(watched.call("PUT", "/retention", {"retention_days": 7}))["would_delete"] == going
    assert body(watched.call("POST", "/retention/purge?dry_run=true"))["deleted"] == going
    assert body(watched.call("POST", "/retention/purge"))["deleted"] == going
    assert {table: before[table] - count(table, project) for table in going} == going
    assert set(watched.found()) == {source, answered, bound, recent}
    assert not any(watched.get("/retention")["would_delete"].values())


def test_a_dry_run_that_is_asked_for_in_another_way_deletes_nothing(watched):
    old = watched.traffic(1, minutes_ago=OLD)
    body(watched.call("PUT", "/retention", {"retention_days": 7}))
    assert body(watched.call("POST", "/retention/purge", {"dry_run": True}))["dry_run"]
    assert watched.call("POST", "/retention/purge?dryRun=true").status_code == 422
    assert watched.call("POST", "/retention/purge", {"dryRun": True}).status_code == 422
    assert watched.found() == old


def test_a_trace_stays_until_its_last_span_has_expired(watched):
    [ongoing, _finished] = watched.traffic(2, minutes_ago=OLD)
    watched.send(span(ongoing, 2, start=datetime.now(UTC)))
    body(watched.call("PUT", "/retention", {"retention_days": 7}))
    assert body(watched.call("POST", "/retention/purge"))["deleted"]["traces"] == 1
    assert watched.found() == [ongoing]


def test_with_no_period_everything_is_kept(watched):
    old = watched.traffic(1, minutes_ago=OLD)
    body(watched.call("PUT", "/retention", {"retention_days": 7}))
    assert body(watched.call("PUT", "/retention", {"retention_days": None}))["cutoff"] is None
    assert body(watched.call("POST", "/retention/purge"))["deleted"]["traces"] == 0
    assert watched.found() == old


@pytest.mark.parametrize("given", [{}, *({"retention_days": days} for days in (0, -1, True, 1e9))])
def test_a_period_that_is_no_number_of_days_is_refused(watched, given):
    assert watched.call("PUT", "/retention", given).status_code == 422


def test_a_deleted_project_goes_at_once_and_its_traces_follow(watched, api, database):
    project = watched.get("")
    [trace_id] = watched.traffic(1)
    post_scores(watched, (trace_id, "quality", 1))
    lab = Lab(api, project)
    dataset = lab.dataset()
    pack = api.post(f"{lab.path}/metrics-pack/ensure").json()
    lab.evaluate(lab.experiment(dataset, ["a0", "b", "c"], metrics_set_id=pack["id"]))
    watched.rule("traffic", 0)
    watched.evaluate()
    assert api.delete(lab.path).status_code == 204
    assert [api.get(lab.path).status_code, api.delete(lab.path).status_code] == [404, 404]
    tables = ("traces", "spans", "trace_texts", "scores", "experiments", "alert_events")
    wait_for(lambda: not any(count(table, project) for table in tables))
    again = watched.traffic(1)
    assert watched.found() == again
