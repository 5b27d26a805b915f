"""An id from another project is as good as missing, in a path, a query or a body."""

import json

from tests.offline import Lab


def test_ids_of_another_project_are_404(api, lab):
    other = Lab(api)
    their_dataset, their_evaluator = other.dataset(1), other.evaluator()
    theirs = other.experiment(their_dataset, ["a0"])["id"]
    other.evaluate({"id": theirs}, their_evaluator)
    their_set = other.create("metrics-sets", name="set", entries=[{"kind": "mrr"}])["id"]
    their_config = other.create("app-configs", name="config")["id"]
    dataset = lab.dataset(1)
    ours = lab.experiment(dataset, ["a0"])["id"]
    lab.evaluate({"id": ours})

    def create(**fields):
        new = {"name": "try", "dataset_id": dataset["id"], **fields}
        return api.post(f"{lab.path}/experiments", json=new)

    def gate(**ids):
        return api.post(f"{lab.path}/release-check", json={"policy": {"regression": {}}, **ids})

    def upload(**plan):
        file = {"file": ("rows.csv", b"input,actual_output\nq,a\n")}
        return api.post(f"{lab.path}/uploads", files=file, data={"plan": json.dumps(plan)})

    experiment, evaluator_ids = f"/experiments/{ours}", {"evaluator_ids": [their_evaluator["id"]]}
    entries = [{"kind": "exact_match", "evaluator_id": their_evaluator["id"]}]
    answers = [
        create(dataset_id=their_dataset["id"]),
        create(baseline_experiment_id=theirs),
        create(metrics_set_id=their_set),
        create(app_config_id=their_config),
        gate(experiment_id=theirs, baseline_experiment_id=ours),
        gate(experiment_id=ours, baseline_experiment_id=theirs),
        upload(dataset_id=their_dataset["id"]),
        upload(make_experiments=True, metrics_set_id=their_set),
        api.post(f"{experiment}/evaluate", json=evaluator_ids),
        api.post(f"{experiment}/evaluate-pack", json={"metrics_set_id": their_set}),
        api.get(f"{experiment}/estimate", params=evaluator_ids),
        *(
            api.get(f"{experiment}/compare/{theirs}{part}")
            for part in ("", "/items", "/export", "/items/export")
        ),
        api.put(f"{lab.path}/experiment-aliases/main", json={"experiment_id": theirs}),
        api.post(f"{lab.path}/metrics-sets", json={"name": "set", "entries": entries}),
        api.delete(f"/datasets/{dataset['id']}/items/{their_dataset['items'][0]['id']}"),
    ]
    assert [(each.url.path, each.text) for each in answers if each.status_code != 404] == []
