"""Checks an experiment against a policy."""

import uuid
from collections import Counter
from collections.abc import Iterator, Sequence

from sqlmodel import Session

from opengrade_app.comparison.scores import Side, load_side
from opengrade_app.comparison.wording import counted
from opengrade_app.errors import Invalid
from opengrade_app.experiments.results import select_runs
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.experiments.service import get_experiment
from opengrade_app.gate import regression
from opengrade_app.gate.bounds import check_logged_metrics, check_means
from opengrade_app.gate.checks import make_check
from opengrade_app.gate.groups import plan_groups
from opengrade_app.gate.item_rules import check_critical, check_new_failures
from opengrade_app.gate.policy import Policy, RegressionRule
from opengrade_app.gate.schemas import Check, CheckStatus, GateResult, ReleaseCheck
from opengrade_app.gate.unfinished import check_unfinished
from opengrade_app.gate.usage import check_usage, load_requests, requests_of

_ENDINGS = {
    CheckStatus.FAILED: "failed",
    CheckStatus.UNAVAILABLE: "could not be made",
    CheckStatus.PASSED: "passed",
    CheckStatus.SKIPPED: "did not apply",
}


def check_release(session: Session, project_id: uuid.UUID, request: ReleaseCheck) -> GateResult:
    """The gate passes when something was checked, and nothing failed or was unavailable."""
    experiment = get_experiment(session, request.experiment_id, project_id=project_id)
    baseline_id = request.baseline_experiment_id or experiment.baseline_experiment_id
    baseline = get_experiment(session, baseline_id, project_id=project_id) if baseline_id else None
    if request.policy.needs_baseline and baseline is None:
        raise Invalid(
            "The policy compares with a baseline, and the experiment has none. Name one: "
            "baseline_experiment_id in a request, or 'baseline:' in opengrade.yaml."
        )
    checks = list(_run_checks(session, request.policy, experiment, baseline))
    blocking = [c for c in checks if c.status in (CheckStatus.FAILED, CheckStatus.UNAVAILABLE)]
    passed = not blocking and any(check.status == CheckStatus.PASSED for check in checks)
    return GateResult(
        status="passed" if passed else "failed",
        summary=_summary(passed, checks),
        experiment_id=experiment.id,
        experiment_name=experiment.name,
        baseline_experiment_id=baseline and baseline.id,
        baseline_name=baseline and baseline.name,
        checks=checks,
    )


def _run_checks(
    session: Session, policy: Policy, ours: ExperimentView, theirs: ExperimentView | None
) -> Iterator[Check]:
    candidate = load_side(session, ours, select_runs(session, ours))
    baseline = theirs and load_side(session, theirs, select_runs(session, theirs))
    our_requests = load_requests(session, ours) if policy.latency or policy.cost else {}
    their_requests = load_requests(session, theirs) if theirs and policy.compares_usage else {}
    requests = our_requests, their_requests

    if policy.needs_baseline and theirs and theirs.id == ours.id:
        clause = "the experiment is its own baseline, so comparing the two shows nothing"
        yield make_check("baseline", CheckStatus.UNAVAILABLE, clause)
    yield from check_unfinished(session, policy, candidate, baseline)
    yield from check_means(policy.mean_bounds, candidate, baseline)
    yield from check_usage(
        policy.latency, policy.cost, *(requests_of(each, each.keys()) for each in requests)
    )
    yield from check_logged_metrics(policy.experiment_metrics or {}, ours, theirs)
    if policy.critical:
        yield from check_critical(session, policy.critical, candidate, baseline)
    groups = plan_groups(session, policy, candidate, baseline, requests)
    if baseline:
        yield from _check_regressions(session, policy, candidate, baseline, groups.trials)
    yield from groups.checks


def _check_regressions(
    session: Session,
    policy: Policy,
    candidate: Side,
    baseline: Side,
    in_groups: Sequence[regression.Trial],
) -> Iterator[Check]:
    rule = policy.regression or RegressionRule()
    covered = regression.covered_metrics(rule.metrics, candidate, baseline)
    trials = regression.plan_trials(
        covered if policy.regression else {}, candidate, baseline, required=bool(rule.metrics)
    )
    if policy.regression and not any(trial.applies for trial in trials):
        clause = (
            "the baseline has no current scores to compare with; "
            "score it, or score it again if its outputs changed"
        )
        yield make_check("regression", CheckStatus.UNAVAILABLE, clause)
    adjusted = regression.adjust_p_values([*trials, *in_groups], rule.correction)

    def not_worse(trial: regression.Trial, floor: float | None) -> Check:
        p_value = adjusted.get(trial.name)
        return regression.check_not_worse(trial, floor, rule.allow_insufficient_n, p_value)

    for trial in trials:
        yield not_worse(trial, rule.max_delta)
        if trial.applies:
            yield from regression.check_power(trial, rule)
    if rule.max_new_failures is not None:
        yield from check_new_failures(session, rule.max_new_failures, trials, candidate, baseline)
    group_floor = policy.groups and policy.groups.max_delta
    for trial in in_groups:
        yield not_worse(trial, rule.max_delta if group_floor is None else group_floor)


def _summary(passed: bool, checks: Sequence[Check]) -> str:
    tally = Counter(check.status for check in checks)
    parts = [f"{tally[status]:,} {words}" for status, words in _ENDINGS.items() if tally[status]]
    outcome = "passed" if passed else "failed"
    return f"The gate {outcome}: of {counted(len(checks), 'check')}, {', '.join(parts)}."
