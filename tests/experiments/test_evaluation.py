import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

from opengrade_app.experiments.tasks import FIRST_BATCH, LARGEST_BATCH
from tests.offline import UNKNOWN, Lab, body
from tests.support import Server, wait_for

# More than the first two batches can hold, so that a run is still under way after them.
N_HELD = FIRST_BATCH + LARGEST_BATCH + 1


def test_gsm8k_counts_match_the_published_flags(lab, shared):
    lines = (shared / "data/gsm8k_four_models.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    expected = json.loads((shared / "data/expected.json").read_text())["gsm8k"]
    dataset = lab.dataset(0)
    mapping = json.dumps({"id": "key", "outputs": "ignore"})
    body(lab.upload(dataset, "\n".join(lines).encode(), "gsm8k.jsonl", mapping=mapping))
    dataset = lab.read(dataset["id"])
    for model, correct in expected["correct"].items():
        experiment = lab.experiment(dataset, [row["outputs"][model]["text"] for row in rows])
        lab.evaluate(experiment, lab.evaluator("numeric_match"))
        totals = lab.totals(experiment)["numeric_match"]
        assert totals["n_scored"] == expected["rows"]
        assert totals["mean_score"] == totals["pass_rate"] == correct / expected["rows"]


def test_evaluate_answers_with_finished_runs_and_their_results(lab, api):
    dataset = lab.dataset()
    experiment = lab.experiment(dataset, ["a0", "wrong", "a2"])
    done = lab.evaluate(experiment, lab.evaluator(), lab.evaluator("latency"))
    assert done["experiment"]["status"] == "completed"
    matched, timed = done["runs"]
    assert (matched["status"], timed["status"]) == ("failed", "skipped")
    assert [(each["score"], each["label"]) for each in matched["results"]] == [
        (1, "PASS"),
        (0, "FAIL"),
        (1, "PASS"),
    ]
    assert body(api.get(f"/evaluation-runs/{matched['id']}")) == matched
    assert [run["id"] for run in lab.get(experiment, "runs")] == [matched["id"], timed["id"]]
    page = body(api.get(f"/evaluation-runs/{matched['id']}", params={"limit": 2}))
    assert (page["results"], page["next_offset"]) == (matched["results"][:2], 2)


def test_an_application_that_fails_gets_the_worst_score(lab):
    dataset = lab.dataset()
    experiment = lab.experiment(dataset, ["a0", None, "a2"])
    lab.put_outputs(experiment, {"dataset_item_id": dataset["items"][2]["id"], "error": "Timeout"})
    for run in lab.evaluate(experiment, lab.evaluator(), lab.evaluator("latency"))["runs"]:
        _answered, missing, raised = run["results"]
        assert {(each["score"], each["label"]) for each in (missing, raised)} == {(0, "FAIL")}
        assert "Timeout" in raised["explanation"]


def test_an_items_own_output_stands_in_until_the_experiment_has_one(lab):
    item = {"input": "q", "expected_output": "a", "actual_output": "a"}
    dataset = lab.dataset([item, item])
    [run] = lab.evaluate(lab.experiment(dataset, [None, "other"]))["runs"]
    assert [each["label"] for each in run["results"]] == ["PASS", "FAIL"]


def test_retrieval_is_scored_from_context_and_the_items_own_expectations(lab):
    dataset = lab.dataset([{"input": "q", "metadata": {"expected_doc_ids": ["d2"]}}])
    experiment = lab.experiment(dataset)
    output = {
        "dataset_item_id": dataset["items"][0]["id"],
        "context": {"documents": [{"id": "d1", "text": ""}, {"id": "d2", "text": ""}]},
        "metadata": {"expected_doc_ids": ["d1"]},
    }
    lab.put_outputs(experiment, output)
    lab.evaluate(experiment, lab.evaluator("mrr"))
    assert lab.totals(experiment)["mrr"]["mean_score"] == 0.5


def test_documents_given_with_an_item_are_read_beside_an_outputs_usage(lab):
    dataset = lab.dataset([{"input": "q", "context": "Refunds take five days."}])
    experiment = lab.experiment(dataset, ["Refunds take five days."])
    output = {"dataset_item_id": dataset["items"][0]["id"], "context": {"latency_ms": 5}}
    lab.put_outputs(experiment, output)
    done = lab.evaluate(experiment, lab.evaluator("source_overlap"), lab.evaluator("latency"))
    assert [run["status"] for run in done["runs"]] == ["passed", "passed"]


def test_without_waiting_the_answer_is_202_and_scoring_goes_on(lab):
    experiment = lab.experiment(lab.dataset(1), ["a0"])
    assert len(body(lab.start(experiment, wait=False), 202)["runs"]) == 1
    wait_for(lambda: lab.get(experiment)["status"] == "completed")
    assert lab.totals(experiment)["exact_match"]["status"] == "passed"


def test_what_cannot_be_scored_is_refused_and_changes_nothing(lab, api):
    dataset, empty = lab.dataset(), lab.dataset(0)
    experiment = lab.experiment(dataset)
    path = f"/experiments/{experiment['id']}/evaluate"
    assert api.post(path, json={"evaluator_ids": []}).status_code == 400
    assert lab.start(experiment, lab.evaluator(), {"id": UNKNOWN}).status_code == 404
    assert lab.start(experiment, Lab(api).evaluator()).status_code == 404
    assert lab.start({"id": UNKNOWN}).status_code == 404
    assert lab.start(lab.experiment(empty)).status_code == 400
    assert (lab.get(experiment)["status"], lab.get(experiment, "runs")) == ("created", [])
    assert not lab.read(dataset["id"])["immutable"] and not lab.read(empty["id"])["immutable"]


def test_evaluations_at_the_same_time_each_score_every_item(lab):
    experiment = lab.experiment(lab.dataset(200), ["a0"] * 200)
    evaluator = lab.evaluator()
    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(lambda _: lab.evaluate(experiment, evaluator), range(4)))
    assert [len(each["runs"][0]["results"]) for each in done] == [200] * 4
    assert lab.get(experiment)["status"] == "completed"


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    """These tests hold up or kill the worker, which no other test should feel."""
    with Server(tmp_path_factory.mktemp("scoring"), "--no-ui") as running:
        yield running


@pytest.fixture
def halfway(own_server):
    """An evaluation whose first batch is stored, and whose second is held as it writes."""
    with (
        httpx.Client(base_url=f"{own_server.url}/api/v1", timeout=120, trust_env=False) as api,
        psycopg.connect(own_server.database_url, autocommit=True) as holder,
    ):
        lab = Lab(api)
        dataset = lab.dataset(N_HELD)
        experiment = lab.experiment(dataset, [f"a{n}" for n in range(N_HELD)])
        held = dataset["items"][FIRST_BATCH]["id"]
        holder.execute(f"""
            SELECT pg_advisory_lock(7);
            CREATE OR REPLACE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END';
            CREATE OR REPLACE TRIGGER hold BEFORE INSERT ON scores FOR EACH ROW
                WHEN (NEW.dataset_item_id = '{held}') EXECUTE FUNCTION hold()
        """)
        body(lab.start(experiment, wait=False), 202)
        waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
        wait_for(lambda: holder.execute(waiting).fetchone())
        [run] = lab.get(experiment, "runs")
        assert (run["status"], run["n_done"], run["n_items"]) == ("running", FIRST_BATCH, N_HELD)
        yield lab, experiment, holder


def test_a_killed_worker_resumes_with_one_score_each(own_server, halfway):
    lab, experiment, holder = halfway
    own_server.child("worker").kill()
    holder.close()
    wait_for(lambda: lab.get(experiment)["status"] == "completed")
    [run] = lab.get(experiment, "runs")
    results = body(lab.api.get(f"/evaluation-runs/{run['id']}"))["results"]
    assert list(Counter(each["dataset_item_id"] for each in results).values()) == [1] * N_HELD
    assert lab.totals(experiment)["exact_match"]["mean_score"] == 1


def _behind_the_batch(holder, request):
    """Send a request that has to wait for the held batch, then let both go."""
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(request)
        waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
        wait_for(lambda: holder.execute(waiting).fetchone() == (2,))
        holder.close()
        return answer.result()


def test_a_cancelled_run_never_counts_and_its_experiment_can_be_scored_again(halfway):
    lab, experiment, holder = halfway
    path = f"/experiments/{experiment['id']}"
    promote = f"{lab.path}/experiment-aliases/main"
    cancelled = _behind_the_batch(holder, lambda: lab.api.post(f"{path}/cancel"))
    assert body(cancelled)["status"] == "cancelled"
    [run] = lab.get(experiment, "runs")
    assert (run["status"], lab.totals(experiment)) == ("cancelled", {})
    assert lab.api.get(f"{path}/summary", params={"run_ids": run["id"]}).status_code == 400
    assert lab.api.put(promote, json={"experiment_id": experiment["id"]}).status_code == 409
    assert lab.evaluate(experiment)["experiment"]["status"] == "completed"
    assert body(lab.api.post(f"{path}/cancel"))["status"] == "completed"


def test_outputs_that_change_during_a_run_leave_it_stale(halfway):
    lab, experiment, holder = halfway
    first = lab.get(experiment, "outputs", limit=1)[0]["dataset_item_id"]
    change = {"dataset_item_id": first, "actual_output": "changed"}
    body(_behind_the_batch(holder, lambda: lab.put_outputs(experiment, change)))
    wait_for(lambda: lab.get(experiment)["status"] == "completed")
    assert lab.get(experiment, "summary")["stale_evaluators"] == ["exact_match"]


def test_an_unexpected_error_ends_the_run_and_fails_the_experiment(halfway):
    lab, experiment, holder = halfway
    holder.execute("""
        CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN RAISE EXCEPTION ''broken''; END'
    """)
    [run] = lab.get(experiment, "runs")
    holder.execute("SELECT pg_advisory_unlock(7)")
    wait_for(lambda: lab.get(experiment)["status"] == "completed")
    holder.execute(f"""
        CREATE TRIGGER refuse BEFORE INSERT ON scores FOR EACH ROW
            WHEN (NEW.evaluator_id = '{run["evaluator_id"]}') EXECUTE FUNCTION refuse()
    """)
    done = lab.evaluate(experiment)
    assert (done["experiment"]["status"], done["runs"][0]["status"]) == ("failed", "aborted")
    assert lab.totals(experiment)["exact_match"]["run_id"] == run["id"]
