"""Keeps a rule that covers every metric from passing on the few that happen to be scored."""

from collections.abc import Iterator

from sqlmodel import Session

from opengrade_app.comparison.scores import Side
from opengrade_app.experiments.run_schemas import FINISHED, UNDER_WAY, RunView
from opengrade_app.experiments.runs import read_runs
from opengrade_app.gate.checks import make_check
from opengrade_app.gate.policy import Policy
from opengrade_app.gate.schemas import Check, CheckStatus


def check_unfinished(
    session: Session, policy: Policy, candidate: Side, baseline: Side | None
) -> Iterator[Check]:
    """A side with no current run at all is left to the rules, which say so themselves."""
    ours = _unfinished(session, candidate)
    if policy.critical and not policy.critical.metrics and candidate.runs:
        for name, run in ours.items():
            yield _unavailable(f"critical.{name}.failures", "experiment", run)
    if baseline and baseline.runs and (rule := _rule_comparing_all(policy)):
        scored = {*ours, *(run.evaluator_name for run in candidate.runs)}
        for name, run in _unfinished(session, baseline).items():
            if name in scored:
                yield _unavailable(f"{rule}.{name}", "baseline", run)


def _rule_comparing_all(policy: Policy) -> str | None:
    if policy.regression:
        return None if policy.regression.metrics else "regression"
    if policy.groups and policy.groups.max_delta is not None and not policy.groups.metrics:
        return f"groups.{policy.groups.by}.regression"
    return None


def _unfinished(session: Session, side: Side) -> dict[str, RunView]:
    """The last run of each evaluator that has runs and no current one."""
    current = {run.evaluator_name for run in side.runs}
    runs = read_runs(session, [side.experiment.id])
    return {run.evaluator_name: run for run in runs if run.evaluator_name not in current}


def _unavailable(name: str, role: str, run: RunView) -> Check:
    if run.status in UNDER_WAY:
        state = "is still under way; wait for it"
    elif run.status in FINISHED:
        state = "is older than its outputs; score it again"
    else:
        state = f"was {run.status}; score it again"
    clause = f"the {role}'s run of '{run.evaluator_name}' {state}, or list the rule's metrics"
    return make_check(name, CheckStatus.UNAVAILABLE, clause)
