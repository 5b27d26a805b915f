"""Builds scored experiments through the API, for tests of comparisons and gates."""

import json
import uuid

ABSENT = object()


class Lab:
    """One project with one dataset. `items` is a number of items, or the metadata of each."""

    def __init__(self, api, project, items):
        self.api, self.project = api, project
        if isinstance(items, int):
            items = [{} for _ in range(items)]
        self.use_dataset(
            [{"input": f"question {n}", "metadata": each} for n, each in enumerate(items)]
        )

    def call(self, method, path, body=None, **params):
        response = self.api.request(method, path, json=body, params=params)
        assert response.is_success, response.text
        return response.json()

    def create(self, kind, **body):
        return self.call("POST", f"/projects/{self.project['id']}/{kind}", body)

    def use_dataset(self, items):
        """Later experiments run on a new dataset of these items."""
        self.dataset_id = self.create("datasets", name=f"set-{uuid.uuid4().hex}")["id"]
        self.add_items(items)

    def add_items(self, items):
        added = self.call("POST", f"/datasets/{self.dataset_id}/items", {"items": items})
        self.dataset_id = added["dataset_id"]
        stored = self.call("GET", f"/datasets/{self.dataset_id}")["items"]
        self.item_ids = [item["id"] for item in stored]

    def experiment(self, name="run", *, outputs=None, fields=None, **metrics):
        """An experiment's id. Each keyword is a metric, with its results as `score` takes them."""
        created = self.create("experiments", name=name, dataset_id=self.dataset_id, **fields or {})
        if outputs:
            self.put_outputs(created["id"], outputs)
        for metric, results in metrics.items():
            self.score(created["id"], metric, results)
        return created["id"]

    def put_outputs(self, experiment, outputs):
        items = [
            {"dataset_item_id": item_id, **output}
            for item_id, output in zip(self.item_ids, outputs, strict=True)
            if output is not ABSENT
        ]
        self.call("PUT", f"/experiments/{experiment}/outputs", {"items": items})

    def score(self, experiment, metric, results, **settings):
        """A result is a score, a label, ABSENT, or a tuple with one of those for each repeat."""
        rows = [
            {
                "dataset_item_id": item_id,
                "repeat": repeat,
                "label" if isinstance(each, str) else "score": each,
            }
            for item_id, result in zip(self.item_ids, results, strict=True)
            for repeat, each in enumerate(result if isinstance(result, tuple) else [result])
            if each is not ABSENT
        ]
        body = {"metrics": [{"name": metric, "threshold": 0.5, "results": rows, **settings}]}
        return self.call("POST", f"/experiments/{experiment}/client-results", body)[0]

    def log(self, experiment, **metrics):
        self.call("PUT", f"/experiments/{experiment}/metrics", {"metrics": metrics})

    def compare(self, candidate, baseline, path="", **params):
        return self.call("GET", f"/experiments/{candidate}/compare/{baseline}{path}", **params)

    def request_gate(self, policy, candidate, baseline=None):
        body = {"experiment_id": candidate, "baseline_experiment_id": baseline, "policy": policy}
        return self.api.post(f"/projects/{self.project['id']}/release-check", json=body)

    def gate(self, policy, candidate, baseline=None):
        """The result, with its checks by name and each one's status under `statuses`."""
        response = self.request_gate(policy, candidate, baseline)
        assert response.status_code == 200, response.text
        result = response.json()
        checks = {check["metric"]: check for check in result["checks"]}
        assert len(checks) == len(result["checks"])
        statuses = {name: check["status"] for name, check in checks.items()}
        return result | {"checks": checks, "statuses": statuses}


def load_gsm8k(api, project, shared):
    """The lab, and an experiment scored by `numeric_match` for each of the four models."""
    lines = (shared / "data" / "gsm8k_four_models.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    lab = Lab(api, project, 1)
    lab.use_dataset(
        [{"input": row["question"], "expected_output": row["expected"]} for row in rows]
    )
    evaluator = lab.create(
        "evaluators", name="numeric_match", type="deterministic", config={"kind": "numeric_match"}
    )
    experiments = {}
    for model in rows[0]["outputs"]:
        outputs = [{"actual_output": row["outputs"][model]["text"]} for row in rows]
        experiments[model] = lab.experiment(model, outputs=outputs)
        body = {"evaluator_ids": [evaluator["id"]]}
        lab.call("POST", f"/experiments/{experiments[model]}/evaluate", body)
    return lab, experiments
