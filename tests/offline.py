"""Sets up datasets and experiments through the API, for tests and benchmarks."""

import json
import uuid

UNKNOWN = str(uuid.UUID(int=1))
ABSENT = object()


def body(answer, status=200):
    assert answer.status_code == status, answer.text
    return answer.json()


class Lab:
    """One project's datasets, evaluators and experiments."""

    def __init__(self, api, project=None):
        self.api = api
        new = {"name": f"lab-{uuid.uuid4().hex[:12]}"}
        self.project = project or body(api.post("/projects", json=new), 201)
        self.path = f"/projects/{self.project['id']}"

    def create(self, kind, **fields):
        return body(self.api.post(f"{self.path}/{kind}", json=fields), 201)

    def dataset(self, items=3, **fields):
        """With a number, item n asks `qn` and expects `an`."""
        if isinstance(items, int):
            items = [{"input": f"q{n}", "expected_output": f"a{n}"} for n in range(items)]
        dataset = self.create("datasets", **{"name": uuid.uuid4().hex, **fields})
        if items:
            body(self.api.post(f"/datasets/{dataset['id']}/items", json={"items": items}), 201)
        return self.read(dataset["id"])

    def read(self, dataset_id):
        return body(self.api.get(f"/datasets/{dataset_id}"))

    def upload(self, dataset, content, name="items.csv", *, mapping=None, **params):
        return self.api.post(
            f"/datasets/{dataset['id']}/items/import",
            files={"file": (name, content)},
            data={"mapping": mapping} if mapping else None,
            params=params,
        )

    def evaluator(self, kind="exact_match", name=None, **options):
        return self.create("evaluators", name=name or kind, config={"kind": kind, **options})

    def experiment(self, dataset, answers=(), **fields):
        """Each answer is an item's output, in order. None leaves that item without one."""
        created = self.create("experiments", **{"name": "try", **fields}, dataset_id=dataset["id"])
        if answers:
            self.answer(created, dataset, answers)
        return created

    def answer(self, experiment, dataset, answers, repeat=0):
        outputs = [
            {"dataset_item_id": item["id"], "repeat": repeat, "actual_output": answer}
            for item, answer in zip(dataset["items"], answers, strict=True)
            if answer is not None
        ]
        return body(self.put_outputs(experiment, *outputs))

    def put_outputs(self, experiment, *outputs):
        return self.api.put(f"/experiments/{experiment['id']}/outputs", json={"items": outputs})

    def start(self, experiment, *evaluators, **params):
        ids = [each["id"] for each in evaluators or [self.evaluator()]]
        return self.api.post(
            f"/experiments/{experiment['id']}/evaluate", json={"evaluator_ids": ids}, params=params
        )

    def evaluate(self, experiment, *evaluators):
        return body(self.start(experiment, *evaluators))

    def submit(self, experiment, *metrics):
        path = f"/experiments/{experiment['id']}/client-results"
        return self.api.post(path, json={"metrics": metrics})

    def score(self, experiment, dataset, scores, name="quality", **fields):
        """Submit a result for each item in order, and give the run.

        A result is a score, a label, ABSENT, or a tuple with one of those for each repeat.
        """
        results = [
            {
                "dataset_item_id": item["id"],
                "repeat": repeat,
                "label" if isinstance(each, str) else "score": each,
            }
            for item, result in zip(dataset["items"], scores, strict=False)
            for repeat, each in enumerate(result if isinstance(result, tuple) else [result])
            if each is not ABSENT
        ]
        return body(self.submit(experiment, {"name": name, "results": results, **fields}), 201)[0]

    def get(self, experiment, part="", **params):
        path = f"/experiments/{experiment['id']}/{part}".rstrip("/")
        return body(self.api.get(path, params=params))

    def totals(self, experiment, **params):
        rows = self.get(experiment, "summary", **params)["evaluators"]
        return {row["metric"]: row for row in rows}


class Exam:
    """A lab that keeps to one dataset and gives experiments' ids, for comparisons and gates.

    `items` is a number of items, or the metadata of each.
    """

    def __init__(self, api, project, items):
        self.api, self.project, self.lab = api, project, Lab(api, project)
        if isinstance(items, int):
            items = [{} for _ in range(items)]
        self.use_dataset(
            [{"input": f"question {n}", "metadata": each} for n, each in enumerate(items)]
        )

    @property
    def item_ids(self):
        return [item["id"] for item in self.dataset["items"]]

    def call(self, method, path, content=None, **params):
        response = self.api.request(method, path, json=content, params=params)
        assert response.is_success, response.text
        return response.json()

    def use_dataset(self, items):
        """Later experiments run on a new dataset of these items."""
        self.dataset = self.lab.dataset(items)

    def add_items(self, items):
        added = self.call("POST", f"/datasets/{self.dataset['id']}/items", {"items": items})
        self.dataset = self.lab.read(added["dataset_id"])

    def experiment(self, name="run", *, outputs=None, fields=None, **metrics):
        """An experiment's id. Each keyword is a metric, with its results as `score` takes them."""
        created = self.lab.experiment(self.dataset, name=name, **fields or {})["id"]
        if outputs:
            self.put_outputs(created, outputs)
        for metric, results in metrics.items():
            self.score(created, metric, results)
        return created

    def put_outputs(self, experiment, outputs):
        items = [
            {"dataset_item_id": item_id, **output}
            for item_id, output in zip(self.item_ids, outputs, strict=True)
            if output is not ABSENT
        ]
        body(self.lab.put_outputs({"id": experiment}, *items))

    def score(self, experiment, metric, results, **settings):
        assert len(results) == len(self.dataset["items"])
        settings = {"threshold": 0.5} | settings
        return self.lab.score({"id": experiment}, self.dataset, results, metric, **settings)

    def log(self, experiment, **metrics):
        self.call("PUT", f"/experiments/{experiment}/metrics", {"metrics": metrics})

    def compare(self, candidate, baseline, path="", **params):
        return self.call("GET", f"/experiments/{candidate}/compare/{baseline}{path}", **params)

    def request_gate(self, policy, candidate, baseline=None):
        request = {"experiment_id": candidate, "baseline_experiment_id": baseline, "policy": policy}
        return self.api.post(f"{self.lab.path}/release-check", json=request)

    def gate(self, policy, candidate, baseline=None):
        """The result, with its checks by name and each one's status under `statuses`."""
        result = body(self.request_gate(policy, candidate, baseline))
        checks = {check["metric"]: check for check in result["checks"]}
        assert len(checks) == len(result["checks"])
        statuses = {name: check["status"] for name, check in checks.items()}
        return result | {"checks": checks, "statuses": statuses}


def load_gsm8k(api, project, shared):
    """The exam, and an experiment scored by `numeric_match` for each of the four models."""
    lines = (shared / "data" / "gsm8k_four_models.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    exam = Exam(api, project, 1)
    exam.use_dataset(
        [{"input": row["question"], "expected_output": row["expected"]} for row in rows]
    )
    evaluator = exam.lab.evaluator("numeric_match")
    experiments = {}
    for model in rows[0]["outputs"]:
        outputs = [{"actual_output": row["outputs"][model]["text"]} for row in rows]
        experiments[model] = exam.experiment(model, outputs=outputs)
        exam.lab.evaluate({"id": experiments[model]}, evaluator)
    return exam, experiments
