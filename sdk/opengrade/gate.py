"""Runs the gate that a configuration describes."""

from opengrade.client import ALIAS_PREFIX, Client, is_id
from opengrade.config import Config
from opengrade.errors import BadConfiguration, NotFound
from opengrade.results import Check, GateResult


def run_gate(client: Client, config: Config) -> GateResult:
    if not config.experiment:
        raise BadConfiguration("Name the experiment: 'experiment:' in the file, or --experiment.")
    project_id = _project_id(client, config.project, config.experiment)
    experiment = client.get_experiment(project_id, config.experiment)
    baseline_id = None
    if config.baseline:
        try:
            baseline_id = client.get_experiment(project_id, config.baseline)["id"]
        except NotFound:
            # An alias that was never promoted is a state of the project, not a slip in the file.
            if not config.baseline.startswith(ALIAS_PREFIX):
                raise
            return _missing_baseline(experiment["id"], experiment["name"], config.baseline)
    return client.release_check(
        project_id, experiment["id"], config.policy, baseline_id=baseline_id
    )


def _project_id(client: Client, project: str | None, experiment: str) -> str:
    if project:
        return client.get_project(project)["id"]
    if is_id(experiment):
        return client.request("GET", "experiments", experiment)["project_id"]
    raise BadConfiguration(
        "Name the project: 'project:' in the file, --project or OPENGRADE_PROJECT."
    )


def _missing_baseline(experiment_id: str, experiment_name: str, baseline: str) -> GateResult:
    reason = f"No experiment has been promoted to {baseline}. Promote one, or use --baseline."
    return GateResult(
        status="failed",
        summary="The gate failed: there is no baseline to compare with.",
        experiment_id=experiment_id,
        experiment_name=experiment_name,
        checks=[Check(metric="baseline", status="unavailable", reason=reason)],
    )
