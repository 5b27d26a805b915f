"""Repeats a policy's rules on each slice, where a loss can hide behind gains elsewhere."""

import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from sqlmodel import Session

from opengrade_app.comparison.scores import MetricKey, Side, find_metrics, load_groups
from opengrade_app.comparison.service import refuse_too_many_slices
from opengrade_app.comparison.wording import counted, listing
from opengrade_app.gate.bounds import check_means
from opengrade_app.gate.checks import make_check, named_metrics
from opengrade_app.gate.policy import GroupsRule, Policy
from opengrade_app.gate.regression import Trial, covered_metrics, plan_trials
from opengrade_app.gate.schemas import Check, CheckStatus
from opengrade_app.gate.usage import Requests, check_usage, requests_of

Groups = Mapping[str | None, list[uuid.UUID]]


@dataclass(kw_only=True)
class GroupPlan:
    """`trials` are still to be decided: a correction has to see all of a gate's tests first."""

    checks: list[Check] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)


def plan_groups(
    session: Session,
    policy: Policy,
    candidate: Side,
    baseline: Side | None,
    requests: tuple[Requests, Requests],
) -> GroupPlan:
    rule = policy.groups
    if rule is None:
        return GroupPlan()
    name = f"groups.{rule.by}"
    found = load_groups(session, candidate, rule.by)
    found.pop(None, None)
    groups = {value: ids for value, ids in found.items() if len(ids) >= rule.min_items}
    refuse_too_many_slices(len(groups), rule.by)
    their_groups = load_groups(session, baseline, rule.by) if baseline else {}
    their_groups = {value: their_groups.get(value, []) for value in groups}

    compared = _compared(policy, rule, candidate, baseline)
    bounded = named_metrics(list(candidate.metrics), policy.mean_bounds)
    their_slices = baseline.split(their_groups) if baseline else {}
    latency = policy.latency if "latency" in (rule.metrics or ["latency"]) else None
    cost = policy.cost if "cost" in (rule.metrics or ["cost"]) else None
    plan = GroupPlan(checks=list(_names_without_a_rule(policy, rule, compared | bounded)))
    for value, ours in candidate.split(groups).items():
        prefix, theirs = f"{name}={value}.", their_slices.get(value)
        usage = map(requests_of, requests, (groups[value], their_groups[value]))
        checks = [
            *check_means(policy.mean_bounds, _narrowed(ours, rule), theirs, is_slice=True),
            *check_usage(latency, cost, *usage),
        ]
        trials = plan_trials(compared, ours, theirs, required=False) if theirs else []
        plan.checks += [each.model_copy(update={"metric": prefix + each.metric}) for each in checks]
        plan.trials += [replace(trial, name=prefix + trial.name) for trial in trials]
    plan.checks += _left_out(plan, rule, found, groups)
    return plan


def _wanted(rule: GroupsRule, keys: list[MetricKey]) -> list[MetricKey]:
    if rule.metrics is None:
        return keys
    return [key for name in rule.metrics for key in find_metrics(keys, name)]


def _narrowed(side: Side, rule: GroupsRule) -> Side:
    keys = _wanted(rule, list(side.metrics))
    return replace(side, metrics={key: side.metrics[key] for key in keys})


def _compared(
    policy: Policy, rule: GroupsRule, candidate: Side, baseline: Side | None
) -> dict[str, MetricKey | None]:
    if baseline is None or (policy.regression is None and rule.max_delta is None):
        return {}
    covered = covered_metrics(policy.regression and policy.regression.metrics, candidate, baseline)
    wanted = _wanted(rule, [key for key in covered.values() if key])
    return {name: key for name, key in covered.items() if key in wanted}


def _names_without_a_rule(
    policy: Policy, rule: GroupsRule, ruled: Mapping[str, MetricKey | None]
) -> Iterator[Check]:
    keys = [key for key in ruled.values() if key]
    usage = {"latency": policy.latency, "cost": policy.cost}
    for name in rule.metrics or ():
        if not usage.get(name) and not find_metrics(keys, name):
            clause = f"groups.metrics names '{name}', but no rule covers a metric of that name"
            yield make_check(f"groups.{rule.by}.{name}", CheckStatus.UNAVAILABLE, clause)


def _left_out(plan: GroupPlan, rule: GroupsRule, found: Groups, checked: Groups) -> list[Check]:
    name, enough = f"groups.{rule.by}", counted(rule.min_items, "item")
    applied = any(trial.applies for trial in plan.trials) or any(
        check.status != CheckStatus.SKIPPED for check in plan.checks
    )
    if not found:
        clause = f"no item has '{rule.by}' in its metadata"
    elif not checked:
        clause = f"no value of '{rule.by}' has {enough} or more"
    elif not applied:
        clause = "no metric has scores to check in any group"
    elif small := [f"'{value}'" for value in found if value not in checked]:
        clause = f"{counted(len(small), 'group')} of under {enough} left out: {listing(small)}"
        return [make_check(name, CheckStatus.SKIPPED, clause)]
    else:
        return []
    return [make_check(name, CheckStatus.UNAVAILABLE, clause)]
