from collections.abc import Iterable, Mapping
from typing import Any

from opengrade.resources import Json, Resource, Rows


class Evaluators(Resource):
    def kinds(self) -> Rows:
        return self._get("evaluator-kinds")

    def list(self, project: str, **filters: Any) -> Rows:
        return self._get("projects", project, "evaluators", **filters)

    def create(self, project: str, name: str, config: Mapping[str, Any]) -> Json:
        """The version that has this name and config, made unless there is one."""
        body = {"name": name, "config": config}
        return self._write("POST", "projects", project, "evaluators", body=body, repeatable=True)

    def get(self, evaluator_id: str) -> Json:
        return self._get("evaluators", evaluator_id)

    def preview(self, project: str, config: Mapping[str, Any], **sample: Any) -> Json:
        body = {"config": config, "sample": sample}
        return self._write("POST", "projects", project, "evaluators", "preview", body=body)


class MetricsSets(Resource):
    def list(self, project: str, **filters: Any) -> Rows:
        return self._get("projects", project, "metrics-sets", **filters)

    def create(
        self, project: str, name: str, entries: Iterable[Mapping[str, Any]], **fields: Any
    ) -> Json:
        body = {"name": name, "entries": [*entries], **fields}
        return self._write("POST", "projects", project, "metrics-sets", body=body)

    def get(self, metrics_set_id: str) -> Json:
        return self._get("metrics-sets", metrics_set_id)

    def delete(self, metrics_set_id: str) -> None:
        self._write("DELETE", "metrics-sets", metrics_set_id)
