"""A gate on a comparison. The URL holds the policy, one parameter for each field of its form."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from opengrade_app.comparison.schemas import Comparison
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid, Unprocessable
from opengrade_app.evaluators.verdict import Direction
from opengrade_app.experiments.aliases import list_aliases
from opengrade_app.gate.policy import Policy
from opengrade_app.gate.schemas import Check, CheckStatus, ReleaseCheck
from opengrade_app.gate.service import check_release
from state import links
from state.address import Address
from state.content import brief
from state.library import typed_json, typed_number
from state.parts import Badge, Option
from state.results import LABELS
from state.verdicts import Verdict

# The policy that `opengrade init` writes.
_DEFAULTS = {"regression.max_delta": "0.05", "regression.max_new_failures": "0"}
_NUMBERS = {
    "regression.max_delta": "Largest drop in a mean",
    "regression.max_new_failures": "Items that may break",
    "regression.max_detectable_delta": "Must be able to detect",
    "regression.non_inferiority_margin": "Must rule out a loss over",
    "latency.p95_max_ms": "Highest p95 latency, ms",
    "cost.max_per_request_usd": "Highest mean cost, $",
}
_KEYS = {"groups.by": "Repeat for each value of", "critical.by": "Critical if marked in"}
_STATUSES = {
    CheckStatus.FAILED: Badge(label="Failed", tone="bad"),
    CheckStatus.UNAVAILABLE: Badge(label="Cannot check", tone="warning"),
    CheckStatus.PASSED: Badge(label="Passed", tone="good"),
    CheckStatus.SKIPPED: Badge(label="Does not apply"),
}


@dataclass(frozen=True, kw_only=True)
class Setting:
    name: str
    label: str
    value: str


@dataclass(frozen=True, kw_only=True)
class PolicyForm:
    key: str = ""
    """Changes with the policy, so that Back gives fresh fields."""
    numbers: list[Setting] = field(default_factory=list)
    bounds: list[Setting] = field(default_factory=list)
    keyed: list[Setting] = field(default_factory=list)
    key_options: list[Option] = field(default_factory=list)
    more: str = ""
    has_more: bool = False


@dataclass(frozen=True, kw_only=True)
class Failing:
    input: str
    label: Badge


@dataclass(frozen=True, kw_only=True)
class CheckRow:
    name: str
    status: Badge
    reason: str
    failing: list[Failing]
    failing_title: str
    href: str


@dataclass(frozen=True, kw_only=True)
class Gate:
    form: PolicyForm = field(default_factory=PolicyForm)
    problem: str = ""
    verdict: Verdict = field(default_factory=Verdict)
    checks: list[CheckRow] = field(default_factory=list)
    file: str = ""


async def read_gate(
    address: Address,
    project_id: uuid.UUID,
    home: str,
    comparison: Comparison,
    keys: Sequence[str],
    query: Mapping[str, object],
) -> Gate:
    given = address.query if address.get("policy") else _DEFAULTS

    def settings(labels: Mapping[str, str]) -> list[Setting]:
        return [Setting(name=n, label=label, value=given.get(n, "")) for n, label in labels.items()]

    bounds = {}
    for metric in comparison.metrics:
        end, word = (
            ("min", "Lowest") if metric.direction == Direction.HIGHER else ("max", "Highest")
        )
        if metric.name not in Policy.model_fields:
            bounds[f"{metric.name}.{end}"] = f"{word} {metric.name}"
    form = PolicyForm(
        key=str([given.get(name) for name in (*_NUMBERS, *bounds, *_KEYS, "rules")]),
        numbers=settings(_NUMBERS),
        bounds=settings(bounds),
        keyed=settings(_KEYS) if keys else [],
        key_options=[Option(label=key, value=key) for key in keys],
        more=given.get("rules", ""),
        has_more=any(given.get(name) for name in (*bounds, *_KEYS, "rules")),
    )
    try:
        rules = _rules(form)
        request = ReleaseCheck(
            experiment_id=str(comparison.experiment_id),
            baseline_experiment_id=str(comparison.baseline_experiment_id),
            policy=Policy.model_validate(rules),
        )
        result = await call(check_release, project_id, request)
    except (Invalid, Unprocessable) as refusal:
        return Gate(form=form, problem=str(refusal))
    is_passed = result.status == "passed"
    broken = {
        f"regression.{metric.name}.new_failures": links.comparison(
            home, **query, metric=metric.name, change="broken"
        )
        for metric in comparison.metrics
        if metric.n_broken
    }
    worst_first = sorted(result.checks, key=lambda check: list(_STATUSES).index(check.status))
    aliases = await call(list_aliases, project_id)
    alias = next((a.name for a in aliases if a.experiment_id == result.baseline_experiment_id), "")
    file = {
        "project": address.segments["slug"],
        "experiment": result.experiment_name,
        "baseline": f"alias:{alias}" if alias else str(result.baseline_experiment_id),
        "policy": rules,
    }
    return Gate(
        form=form,
        verdict=Verdict(
            outcome=Badge(label="Ship", tone="good")
            if is_passed
            else Badge(label="Do not ship", tone="bad"),
            sentence=result.summary,
        ),
        checks=[_row(check, broken.get(check.metric)) for check in worst_first],
        file=yaml.safe_dump(file, sort_keys=False, allow_unicode=True),
    )


def _rules(form: PolicyForm) -> dict[str, Any]:
    values: dict[str, Any] = {each.name: each.value or None for each in form.keyed}
    values |= {s.name: typed_number(s.label, s.value) for s in (*form.numbers, *form.bounds)}
    # The form asks for the size of a drop, and a policy for a floor.
    if drop := values["regression.max_delta"]:
        values["regression.max_delta"] = -abs(drop)
    rules: dict[str, Any] = {"regression": {}}
    for name, value in values.items():
        if value is not None:
            rule, _, setting = name.rpartition(".")
            rules.setdefault(rule, {})[setting] = value
    more = typed_json("Other rules", form.more) or {}
    if not isinstance(more, dict):
        raise Invalid('Other rules must be an object, such as {"cost": {"max_increase_pct": 10}}.')
    for name, rule in more.items():
        rules[name] = rules.get(name, {}) | rule if isinstance(rule, dict) else rule
    return rules


def _row(check: Check, broken_href: str | None) -> CheckRow:
    n_listed, n_failing = len(check.items), int(check.actual or 0) if check.items else 0
    return CheckRow(
        name=check.metric,
        status=_STATUSES[check.status],
        reason=check.reason,
        failing=[
            Failing(input=brief(item.input), label=LABELS[item.candidate_label])
            for item in check.items
        ],
        failing_title="The items" if n_listed >= n_failing else f"The first {n_listed} items",
        href=f"{broken_href}#items" if broken_href else "",
    )
