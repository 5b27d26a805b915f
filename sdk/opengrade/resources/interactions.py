import uuid
from typing import Any

from opengrade.resources import Json, Resource


class Interactions(Resource):
    def log(self, project: str, question: str, answer: str, **fields: Any) -> Json:
        """Without an `external_id` it gets a random one, so that a retry is stored once."""
        known = {"external_id": fields.get("external_id") or uuid.uuid4().hex}
        body = {"question": question, "answer": answer, **fields, **known}
        path = ("projects", project, "live-interactions")
        return self._write("POST", *path, body=body, repeatable=True)

    def list(self, project: str, **filters: Any) -> Json:
        return self._get("projects", project, "live-interactions", **filters)

    def get(self, interaction_id: str) -> Json:
        return self._get("live-interactions", interaction_id)
