import json

import pytest

from tests.offline import UNKNOWN, body


@pytest.mark.parametrize(
    ("metric", "result", "stored"),
    [
        ({"threshold": 0.5}, {"score": 0.5}, (0.5, "PASS", "passed")),
        ({"threshold": 0.5}, {"score": 0.4, "label": "PASS"}, (0.4, "FAIL", "failed")),
        ({"threshold": 0.5}, {"score": 0.9, "label": "fail"}, (0.9, "FAIL", "failed")),
        ({"threshold": 0}, {"score": 0}, (0, "PASS", "passed")),
        ({}, {"score": 0}, (0, "FAIL", "failed")),
        ({}, {"score": 0.01}, (0.01, "PASS", "passed")),
        ({}, {"label": "PASS"}, (None, "PASS", "passed")),
        ({}, {}, (None, "SKIPPED", "skipped")),
        ({}, {"score": 1, "label": "ERROR"}, (None, "ERROR", "error")),
        ({"threshold": 2, "direction": "lower"}, {"score": 3}, (3, "FAIL", "failed")),
    ],
)
def test_labels_follow_the_verdict_rule(lab, metric, result, stored):
    dataset = lab.dataset(1)
    results = [{"dataset_item_id": dataset["items"][0]["id"], **result}]
    answer = lab.submit(lab.experiment(dataset), {"name": "m", "results": results, **metric})
    [run] = body(answer, 201)
    assert (run["results"][0]["score"], run["results"][0]["label"], run["status"]) == stored


def test_the_evaluator_is_reused_until_its_config_changes_and_the_latest_run_wins(lab):
    dataset = lab.dataset()
    experiment = lab.experiment(dataset)
    first = lab.score(experiment, dataset, [1, 1, 1])
    second = lab.score(experiment, dataset, [1, 0])
    assert first["evaluator_id"] == second["evaluator_id"] and first["id"] != second["id"]
    totals = lab.totals(experiment)["quality"]
    assert (totals["run_id"], totals["n_scored"], totals["mean_score"]) == (second["id"], 2, 0.5)
    evaluator = body(lab.api.get(f"/evaluators/{first['evaluator_id']}"))
    assert (evaluator["type"], evaluator["config"]["kind"]) == ("custom", "client")

    third = lab.score(experiment, dataset, [0], config={"version": 2})
    assert third["config_hash"] != first["config_hash"]
    assert [row["run_id"] for row in lab.get(experiment, "summary")["evaluators"]] == [third["id"]]
    assert lab.get(experiment)["status"] == "completed" and lab.read(dataset["id"])["immutable"]


def test_a_client_run_goes_stale_like_any_other(lab):
    dataset = lab.dataset(1)
    experiment = lab.experiment(dataset)
    lab.score(experiment, dataset, [1])
    lab.answer(experiment, dataset, ["late"])
    assert lab.get(experiment, "summary")["stale_evaluators"] == ["quality"]


def test_a_bad_submission_writes_nothing(lab):
    dataset = lab.dataset(1)
    experiment, result = lab.experiment(dataset), {"dataset_item_id": dataset["items"][0]["id"]}
    lab.evaluator()
    good = {"name": "good", "results": [result]}
    for bad, status in [
        ({"name": " ", "results": [result]}, 400),
        (good, 400),
        ({"name": "m", "results": [result, result]}, 400),
        ({"name": "m", "results": [{"dataset_item_id": UNKNOWN}]}, 400),
        ({"name": "m", "results": [result | {"label": "MAYBE"}]}, 400),
        ({"name": "m", "results": [result | {"score": float("nan")}]}, 422),
        ({"name": "m", "results": [result | {"score": 1e200}]}, 422),
        ({"name": "m", "results": [result], "threshold": float("inf")}, 422),
        ({"name": "exact_match", "results": [result]}, 409),
    ]:
        answer = lab.api.post(
            f"/experiments/{experiment['id']}/client-results",
            content=json.dumps({"metrics": [good, bad]}),
            headers={"content-type": "application/json"},
        )
        assert answer.status_code == status, bad
    assert lab.submit({"id": UNKNOWN}, good).status_code == 404
    assert lab.get(experiment, "runs") == [] and not lab.read(dataset["id"])["immutable"]
    assert len(body(lab.api.get(f"{lab.path}/evaluators"))) == 1


def test_the_server_does_not_run_a_client_evaluator(lab):
    dataset = lab.dataset(1)
    experiment = lab.experiment(dataset)
    evaluator_id = lab.score(experiment, dataset, [1])["evaluator_id"]
    assert lab.start(experiment, {"id": evaluator_id}).status_code == 400
    new = {"name": "set", "entries": [{"kind": "quality", "evaluator_id": evaluator_id}]}
    assert lab.api.post(f"{lab.path}/metrics-sets", json=new).status_code == 400
