"""Sets up datasets and experiments through the API, for tests and benchmarks."""

import uuid

UNKNOWN = str(uuid.UUID(int=1))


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
        """Submit a score, or a label, for each item in order. Gives the run."""
        results = [
            {"dataset_item_id": item["id"], "label" if isinstance(each, str) else "score": each}
            for item, each in zip(dataset["items"], scores, strict=False)
        ]
        return body(self.submit(experiment, {"name": name, "results": results, **fields}), 201)[0]

    def get(self, experiment, part="", **params):
        path = f"/experiments/{experiment['id']}/{part}".rstrip("/")
        return body(self.api.get(path, params=params))

    def totals(self, experiment, **params):
        rows = self.get(experiment, "summary", **params)["evaluators"]
        return {row["metric"]: row for row in rows}
