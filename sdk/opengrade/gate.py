"""Gates an experiment: against its baseline, or as the first to become one."""

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from opengrade.client import Client
from opengrade.connection import is_id
from opengrade.errors import BadConfiguration, NotFound
from opengrade.policies import without_baseline
from opengrade.resources import Json
from opengrade.resources.experiments import alias_in
from opengrade.results import Check, GateResult

if TYPE_CHECKING:
    from opengrade.config import Config

# With more errors than this on either side, the server will not check a regression rule.
_TOLERATED_ERRORS = 0.05


def run_gate(client: Client, config: "Config") -> GateResult:
    if not config.experiment:
        raise BadConfiguration("Name the experiment: 'experiment:' in the file, or --experiment.")
    project = _project(client, config.project, config.experiment)
    experiment = client.experiments.find(project["id"], config.experiment)
    baseline_id = find_baseline(client, project["id"], config.baseline)
    alias = alias_in(config.baseline)
    if alias and baseline_id is None:
        return missing_baseline(client, project, experiment, alias)
    if alias and baseline_id == experiment["id"]:
        # It has been promoted, so the question is still whether it is worse than what it replaced.
        baseline_id = client.aliases.get(project["id"], alias)["previous_experiment_id"]
        if baseline_id is None:
            return first_baseline(client, project, experiment, config.policy, alias)
    return check_against(client, project, experiment, config.policy, baseline_id)


def find_baseline(client: Client, project_id: str, reference: str | None) -> str | None:
    """The id of the experiment meant. None also for an alias that has not been promoted."""
    try:
        return client.experiments.find(project_id, reference)["id"] if reference else None
    except NotFound:
        # That is a state of the project, not a slip in the file.
        if alias_in(reference):
            return None
        raise


def check_against(
    client: Client,
    project: Json,
    experiment: Json,
    policy: Mapping[str, Any],
    baseline_id: str | None,
) -> GateResult:
    experiments = client.experiments
    gate = experiments.release_check(
        project["id"], experiment["id"], policy, baseline_id=baseline_id
    )
    url = experiments.url(
        project["slug"], experiment["id"], baseline_id=gate.baseline_experiment_id
    )
    theirs = gate.baseline_experiment_id and experiments.get(gate.baseline_experiment_id)
    return dataclasses.replace(
        gate,
        experiment_version=experiment["version"],
        baseline_version=theirs["version"] if theirs else None,
        url=url,
    )


def missing_baseline(client: Client, project: Json, experiment: Json, alias: str) -> GateResult:
    reason = (
        f"No experiment has been promoted to alias:{alias}. "
        f"Run 'opengrade evaluate --promote {alias}', or use --baseline."
    )
    check = Check(metric="baseline", status="unavailable", reason=reason)
    summary = "The gate failed: there is no baseline to compare with."
    return _own_result(client, project, experiment, [check], summary)


def first_baseline(
    client: Client, project: Json, experiment: Json, policy: Mapping[str, Any], alias: str
) -> GateResult:
    """Check the rules that need no baseline, and that the experiment is fit to become one."""
    checks = []
    if rules := without_baseline(policy):
        checks = check_against(client, project, experiment, rules, None).checks
    if flaw := _flaw_as_baseline(client.experiments.summary(experiment["id"])):
        checks.append(Check(metric="baseline", status="unavailable", reason=flaw))
    else:
        reason = f"It is the first for alias:{alias}, so the rules that compare do not apply."
        checks.append(Check(metric="baseline", status="skipped", reason=reason))
    blocking = ", ".join(check.metric for check in checks if check.blocks)
    summary = (
        f"The gate failed: {blocking}." if blocking else "The gate passed, with no baseline yet."
    )
    return _own_result(client, project, experiment, checks, summary)


def _flaw_as_baseline(summary: Json) -> str | None:
    """Every later change would pass against a run that failed, and none against one unscored."""
    if summary["experiment_metrics"].get("opengrade.error_rate") == 1:
        return "The task failed on every item, so this run can be no baseline."
    for row in summary["evaluators"]:
        if row["n_error"] > _TOLERATED_ERRORS * (row["n_error"] + row["n_scored"]):
            count = f"{row['n_error']:,} of {row['n_items']:,} items"
            return f"'{row['metric']}' gave an error on {count}, so this run can be no baseline."
    if not any(row["n_scored"] for row in summary["evaluators"]):
        return "No metric scored any item, so this run can be no baseline."
    return None


def _own_result(
    client: Client, project: Json, experiment: Json, checks: list[Check], summary: str
) -> GateResult:
    return GateResult(
        status="failed" if any(check.blocks for check in checks) else "passed",
        summary=summary,
        experiment_id=experiment["id"],
        experiment_name=experiment["name"],
        experiment_version=experiment["version"],
        checks=checks,
        url=client.experiments.url(project["slug"], experiment["id"]),
    )


def _project(client: Client, project: str | None, experiment: str) -> Json:
    if project:
        return client.projects.get(project)
    if is_id(experiment):
        return client.projects.get(client.experiments.get(experiment)["project_id"])
    raise BadConfiguration(
        "Name the project: 'project:' in the file, --project or OPENGRADE_PROJECT."
    )
