"""Logs interactions and sends traces to one project, and waits for their scores."""

from tests import otlp
from tests.offline import body
from tests.support import wait_for

DOCUMENTS = [{"id": "hours", "text": "The shop opens at nine."}]
POLITE = {"kind": "custom_judge", "criteria": "It is polite.", "scale": "binary"}


def root(trace_id, answer="The shop opens at nine.", **more):
    said = {"input.value": "When does it open?"} | ({"output.value": answer} if answer else {})
    return otlp.span(trace_id, 1, said | more)


def retrieval(trace_id, text="The shop opens at nine.", number=2):
    found = {"retrieval.documents.0.document.content": text}
    return otlp.span(trace_id, number, {"openinference.span.kind": "RETRIEVER", **found}, parent=1)


def labels(subject):
    return {score.get("kind") or score["name"]: score["label"] for score in subject["scores"]}


def causes(subject):
    return {each["name"]: each["cause"] for each in subject["unscored"]}


class Live:
    def __init__(self, api, project):
        self.api, self.project, self.path = api, project, f"/projects/{project['id']}"

    def post(self, **fields):
        usual = {"question": "When does it open?", "answer": "The shop opens at nine."}
        new = usual | {"documents": DOCUMENTS} | fields
        return self.api.post(f"{self.path}/live-interactions", json=new)

    def log(self, **fields):
        response = self.post(**fields)
        assert response.status_code == 202, response.text
        return response.json()

    def read(self, interaction):
        return body(self.api.get(f"/live-interactions/{interaction['id']}"))

    def scored(self, interaction):
        wait_for(lambda: self.read(interaction)["judge_status"] in ("done", "error"))
        return self.read(interaction)

    def rescored(self, interaction):
        assert self.api.post(f"/live-interactions/{interaction['id']}/rescore").status_code == 202
        return self.scored(interaction)

    def get(self, path, **parameters):
        return body(self.api.get(f"{self.path}/{path}", params=parameters))

    def listed(self, **filters):
        return [each["id"] for each in self.get("live-interactions", **filters)["items"]]

    def create(self, collection, **fields):
        return self.api.post(f"{self.path}/{collection}", json=fields).raise_for_status().json()

    def judge_traces(self, sample_rate=1):
        change = {"judge_traces": True, "sample_rate": sample_rate}
        body(self.api.put(f"{self.path}/live-scoring", json=change))

    def send(self, *spans):
        address, headers = (
            self.api.base_url.join("/v1/traces"),
            {"X-Project-Id": self.project["id"]},
        )
        self.api.post(address, json=otlp.export(list(spans)), headers=headers).raise_for_status()

    def grading(self, trace_id):
        return self.get(f"traces/{trace_id}/grading")

    def settle(self, left=0):
        wait_for(lambda: self.get("live-scoring")["n_waiting_traces"] == left)
