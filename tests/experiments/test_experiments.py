import psycopg
import pytest

from tests.offline import UNKNOWN, Lab, body


def test_an_experiment_keeps_what_it_was_given_but_no_git_password(lab):
    dataset = lab.dataset(1)
    baseline = lab.experiment(dataset, name="old")
    git = {"commit": "1a2b3c4", "branch": "main", "dirty": False}
    given = {"model_config": {"k": 5}, "version": "v2", "baseline_experiment_id": baseline["id"]}
    remote = {"remote_url": "https://ci:secret@example.com/app.git"}
    experiment = lab.experiment(dataset, **given, git=git | remote)
    assert (given | {"status": "created"}).items() <= experiment.items()
    assert experiment["git"] == git | {"remote_url": "https://example.com/app.git"}
    path = f"{lab.path}/experiments"
    assert body(lab.api.get(path)) == [experiment, baseline]
    assert body(lab.api.get(path, params={"name": "old"})) == [baseline]
    assert body(lab.api.get(path, params={"limit": 1, "offset": 1})) == [baseline]


def test_what_another_project_holds_is_as_good_as_missing(lab, api):
    other = Lab(api)
    foreign = {
        "dataset_id": other.dataset(1)["id"],
        "metrics_set_id": other.create("metrics-sets", name="s")["id"],
        "app_config_id": other.create("app-configs", name="c")["id"],
        "baseline_experiment_id": other.experiment(other.dataset(1))["id"],
    }
    new = {"name": "try", "dataset_id": lab.dataset(1)["id"]}
    for field, value in foreign.items():
        assert api.post(f"{lab.path}/experiments", json=new | {field: value}).status_code == 404


@pytest.mark.parametrize("part", ["", "/runs", "/summary", "/outputs", "/metrics", "/export"])
def test_an_unknown_experiment_is_404(api, part):
    assert api.get(f"/experiments/{UNKNOWN}{part}").status_code == 404
    assert api.get(f"/experiments/nonsense{part}").status_code == 404


def test_params_merge_until_an_evaluation_starts(lab):
    dataset = lab.dataset(1)
    experiment = lab.experiment(dataset, model_config={"k": 5, "llm": {"name": "a"}})
    path = f"/experiments/{experiment['id']}/params"
    merged = body(lab.api.patch(path, json={"params": {"llm": {"top_p": 1}}}))
    assert merged["model_config"] == {"k": 5, "llm": {"top_p": 1}} and lab.get(experiment) == merged
    assert lab.api.patch(path, json={"params": {}}).status_code == 400
    lab.score(experiment, dataset, [1])
    assert lab.api.patch(path, json={"params": {"k": 6}}).status_code == 409


def test_the_last_metric_logged_wins(lab):
    experiment = lab.experiment(lab.dataset(1))
    path = f"/experiments/{experiment['id']}/metrics"
    lab.api.put(path, json={"metrics": {"cost_usd": 1, "eval/top-1.acc": 0.9}})
    logged = body(lab.api.put(path, json={"metrics": {"cost_usd": 1.42}}))
    metrics = {"cost_usd": 1.42, "eval/top-1.acc": 0.9}
    assert (
        logged
        == lab.get(experiment, "metrics")
        == {
            "experiment_id": experiment["id"],
            "metrics": metrics,
        }
    )
    assert lab.get(experiment, "summary")["experiment_metrics"] == metrics


def test_bad_metrics_are_refused(lab):
    experiment = lab.experiment(lab.dataset(1))
    too_many = ",".join(f'"m{n}": 1' for n in range(1001))
    bad_keys = ['"a b": 1', '"": 1', '"a\\n": 1', f'"{"k" * 201}": 1']
    bad_values = [f'"a": {value}' for value in ("true", '"1"', "null", "1e400", "9" * 400)]
    cases = dict.fromkeys(["", too_many, *bad_keys, *bad_values], 400)
    for members, status in (cases | {'"a": NaN': 422, '"a": Infinity': 422}).items():
        answer = lab.api.put(
            f"/experiments/{experiment['id']}/metrics",
            content=f'{{"metrics": {{{members}}}}}',
            headers={"content-type": "application/json"},
        )
        assert answer.status_code == status, members
    assert lab.get(experiment, "metrics")["metrics"] == {}


def promote(lab, experiment, alias="main", **fields):
    move = {"experiment_id": experiment["id"], **fields}
    return lab.api.put(f"{lab.path}/experiment-aliases/{alias}", json=move)


def test_an_alias_records_each_real_move_and_its_history_outlives_it(lab, api):
    dataset, path = lab.dataset(1), f"{lab.path}/experiment-aliases"
    first, second = lab.experiment(dataset), lab.experiment(dataset)
    assert body(promote(lab, first))["previous_experiment_id"] is None
    moved = body(promote(lab, second, note="gate passed"))
    assert (moved.pop("changed"), moved["previous_experiment_id"]) == (True, first["id"])
    assert moved["experiment"].items() <= second.items()
    assert body(promote(lab, second))["changed"] is False
    assert body(api.get(path)) == [body(api.get(f"{path}/main"))] == [moved]

    assert api.delete(f"{path}/main").status_code == 204
    assert api.get(f"{path}/main").status_code == api.delete(f"{path}/main").status_code == 404
    history = body(api.get(f"{path}/main/history"))
    assert [(e["experiment_id"], e["previous_experiment_id"], e["note"]) for e in history] == [
        (second["id"], first["id"], "gate passed"),
        (first["id"], None, None),
    ]
    assert body(api.get(f"{path}/main/history", params={"limit": 1})) == history[:1]


def test_an_alias_moves_to_another_exam_only_by_force(lab, api):
    dataset = lab.dataset(1)
    promote(lab, lab.experiment(dataset))
    pinned = lab.experiment(dataset, metrics_set_id=lab.create("metrics-sets", name="s")["id"])
    for other in (pinned, lab.experiment(lab.dataset(1))):
        assert promote(lab, other).status_code == 409
        assert body(promote(lab, other, force=True))["changed"]
    assert promote(lab, pinned, "%20").status_code == 400
    assert promote(Lab(api), pinned).status_code == 404


def test_deleting_an_experiment_takes_its_alias_and_frees_its_dataset(lab, api):
    dataset = lab.dataset(1)
    experiment = lab.experiment(dataset, ["a0"])
    [run] = lab.evaluate(experiment)["runs"]
    successor = lab.experiment(lab.dataset(1), baseline_experiment_id=experiment["id"])
    promote(lab, experiment)
    assert api.delete(f"/datasets/{dataset['id']}").status_code == 409
    assert api.delete(f"/experiments/{experiment['id']}").status_code == 204
    assert api.get(f"/evaluation-runs/{run['id']}").status_code == 404
    assert api.get(f"{lab.path}/experiment-aliases/main").status_code == 404
    assert len(body(api.get(f"{lab.path}/experiment-aliases/main/history"))) == 1
    assert lab.get(successor)["baseline_experiment_id"] is None
    assert api.delete(f"/datasets/{dataset['id']}").status_code == 204


def test_everything_goes_with_its_project(lab, server):
    dataset = lab.dataset(1)
    pack = body(lab.api.post(f"{lab.path}/metrics-pack/ensure"))
    config = lab.create("app-configs", name="c")
    experiment = lab.experiment(
        dataset, ["a0"], metrics_set_id=pack["id"], app_config_id=config["id"]
    )
    lab.evaluate(experiment)
    promote(lab, experiment)
    with psycopg.connect(server.database_url) as connection:
        connection.execute("DELETE FROM projects WHERE id = %s", [lab.project["id"]])
    assert lab.api.get(f"/experiments/{experiment['id']}").status_code == 404
    assert lab.api.get(f"/datasets/{dataset['id']}").status_code == 404
