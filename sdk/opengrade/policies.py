"""Which rules of a policy compare with a baseline. The server has found the policy valid."""

from collections.abc import Mapping
from typing import Any

_RELATIVE_BOUNDS = {"max_increase", "max_decrease", "max_increase_pct", "max_decrease_pct"}
_NOT_BOUNDS = ("regression", "experiment_metrics", "groups", "critical")


def needs_baseline(policy: Mapping[str, Any]) -> bool:
    rules = [*_bounds(policy).values(), *(policy.get("experiment_metrics") or {}).values()]
    return (
        policy.get("regression") is not None
        or (policy.get("groups") or {}).get("max_delta") is not None
        or any(rule.get(key) is not None for rule in rules for key in _RELATIVE_BOUNDS)
    )


def without_baseline(policy: Mapping[str, Any]) -> dict[str, Any]:
    """The rules that can be checked on one experiment alone."""
    kept = _absolute(_bounds(policy))
    if groups := policy.get("groups"):
        named = groups.get("metrics")
        if ruled := [name for name in named or kept if name in kept]:
            kept["groups"] = {**groups, "max_delta": None, "metrics": named and ruled}
    if policy.get("critical") is not None:
        kept["critical"] = policy["critical"]
    if logged := _absolute(policy.get("experiment_metrics") or {}):
        kept["experiment_metrics"] = logged
    return kept


def _bounds(policy: Mapping[str, Any]) -> dict[str, Any]:
    return {name: rule for name, rule in policy.items() if rule and name not in _NOT_BOUNDS}


def _absolute(rules: Mapping[str, Any]) -> dict[str, Any]:
    kept = {
        name: {
            key: rule[key] for key in rule if key not in _RELATIVE_BOUNDS and rule[key] is not None
        }
        for name, rule in rules.items()
    }
    return {name: rule for name, rule in kept.items() if rule}
