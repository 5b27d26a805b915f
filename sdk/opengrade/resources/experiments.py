from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

from opengrade.connection import is_id
from opengrade.errors import BadConfiguration, NotFound
from opengrade.resources import Json, Resource, Rows
from opengrade.results import GateResult


def alias_in(reference: str | None) -> str | None:
    """The NAME of `alias:NAME`."""
    if reference is None or not reference.startswith("alias:"):
        return None
    if alias := reference.removeprefix("alias:").strip():
        return alias
    raise BadConfiguration("Name an alias after 'alias:', such as alias:main.")


class Experiments(Resource):
    def list(self, project: str, **filters: Any) -> Rows:
        return self._get("projects", project, "experiments", **filters)

    def create(self, project: str, name: str, dataset_id: str, **fields: Any) -> Json:
        body = {"name": name, "dataset_id": dataset_id, **fields}
        return self._write("POST", "projects", project, "experiments", body=body)

    def get(self, experiment_id: str) -> Json:
        return self._get("experiments", experiment_id)

    def find(self, project: str, reference: str) -> Json:
        """The experiment with this id, the newest with this name, or the target of `alias:NAME`."""
        if alias := alias_in(reference):
            return self.get(Aliases(self._connection).get(project, alias)["experiment_id"])
        if named := self.list(project, name=reference, limit=1):
            return named[0]
        if is_id(reference):
            return self.get(reference)
        raise NotFound(f"The project has no experiment named '{reference}'.")

    def delete(self, experiment_id: str) -> None:
        self._write("DELETE", "experiments", experiment_id)

    def put_outputs(self, experiment_id: str, outputs: Iterable[Mapping[str, Any]]) -> Json:
        body = {"items": [*outputs]}
        return self._write("PUT", "experiments", experiment_id, "outputs", body=body)

    def outputs(self, experiment_id: str, **window: int) -> Rows:
        return self._get("experiments", experiment_id, "outputs", **window)

    def log_params(self, experiment_id: str, params: Mapping[str, Any]) -> Json:
        """Possible until the experiment is scored."""
        return self._write("PATCH", "experiments", experiment_id, "params", body={"params": params})

    def log_metrics(self, experiment_id: str, metrics: Mapping[str, float]) -> Json:
        body = {"metrics": metrics}
        return self._write("PUT", "experiments", experiment_id, "metrics", body=body)

    def evaluate(
        self, experiment_id: str, evaluator_ids: Iterable[str], *, wait: bool = True
    ) -> Json:
        path, body = ("experiments", experiment_id, "evaluate"), {"evaluator_ids": [*evaluator_ids]}
        return self._write("POST", *path, body=body, params={"wait": wait})

    def submit_results(self, experiment_id: str, metrics: Iterable[Mapping[str, Any]]) -> Rows:
        """Store your own scores. A metric's latest submission is the one that counts."""
        path = ("experiments", experiment_id, "client-results")
        return self._write("POST", *path, body={"metrics": [*metrics]}, repeatable=True)

    def cancel(self, experiment_id: str) -> Json:
        return self._write("POST", "experiments", experiment_id, "cancel", repeatable=True)

    def runs(self, experiment_id: str) -> Rows:
        return self._get("experiments", experiment_id, "runs")

    def results(self, run_id: str, **window: int) -> Rows:
        return self._get("evaluation-runs", run_id, **window)["results"]

    def summary(self, experiment_id: str, **options: Any) -> Json:
        return self._get("experiments", experiment_id, "summary", **options)

    def compare(self, experiment_id: str, baseline_id: str, **options: Any) -> Json:
        return self._get("experiments", experiment_id, "compare", baseline_id, **options)

    def compare_items(self, experiment_id: str, baseline_id: str, **options: Any) -> Json:
        return self._get("experiments", experiment_id, "compare", baseline_id, "items", **options)

    def release_check(
        self,
        project: str,
        experiment_id: str,
        policy: Mapping[str, Any],
        *,
        baseline_id: str | None = None,
    ) -> GateResult:
        """Check an experiment against a policy. A gate that fails is a result, not an error."""
        body = {
            "experiment_id": experiment_id,
            "baseline_experiment_id": baseline_id,
            "policy": policy,
        }
        path = ("projects", project, "release-check")
        return GateResult.from_json(self._write("POST", *path, body=body, repeatable=True))

    def url(self, project_slug: str, experiment_id: str, *, baseline_id: str | None = None) -> str:
        """The experiment's page or, with a baseline, the comparison's."""
        page = f"compare?baseline={baseline_id}&candidate=" if baseline_id else ""
        project = f"{self._connection.url}/projects/{quote(project_slug)}"
        return f"{project}/experiments/{page}{experiment_id}"


class Aliases(Resource):
    """Names such as `main` for the experiment that is the current baseline."""

    def list(self, project: str) -> Rows:
        return self._get("projects", project, "experiment-aliases")

    def get(self, project: str, alias: str) -> Json:
        return self._get("projects", project, "experiment-aliases", alias)

    def set(self, project: str, alias: str, experiment_id: str, **fields: Any) -> Json:
        body = {"experiment_id": experiment_id, **fields}
        return self._write("PUT", "projects", project, "experiment-aliases", alias, body=body)

    def history(self, project: str, alias: str, **window: int) -> Rows:
        return self._get("projects", project, "experiment-aliases", alias, "history", **window)

    def delete(self, project: str, alias: str) -> None:
        self._write("DELETE", "projects", project, "experiment-aliases", alias)


class AppConfigs(Resource):
    def list(self, project: str, **filters: Any) -> Rows:
        return self._get("projects", project, "app-configs", **filters)

    def create(self, project: str, name: str, **fields: Any) -> Json:
        return self._write(
            "POST", "projects", project, "app-configs", body={"name": name, **fields}
        )

    def get(self, app_config_id: str) -> Json:
        return self._get("app-configs", app_config_id)

    def aliases(self, project: str) -> Rows:
        return self._get("projects", project, "app-config-aliases")

    def set_alias(self, project: str, alias: str, app_config_id: str) -> Json:
        body = {"app_config_id": app_config_id}
        return self._write("PUT", "projects", project, "app-config-aliases", alias, body=body)
