"""What the rules have in common: the ways a check can end, and how each is put in words."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from opengrade_app.comparison.scores import MetricKey, Side, find_metrics, full_name
from opengrade_app.comparison.wording import amount, beside, listing, sentence
from opengrade_app.gate.schemas import Check, CheckStatus
from opengrade_app.stats.intervals import tidy


@dataclass(frozen=True, kw_only=True)
class Figure:
    """A number that a rule bounds. `problem` says why it is missing or cannot be trusted."""

    what: str
    value: float | None = None
    unit: str = ""
    problem: str | None = None
    status_with_problem: CheckStatus = CheckStatus.UNAVAILABLE


def make_check(
    name: str,
    status: CheckStatus,
    clause: str,
    *,
    actual: float | None = None,
    threshold: float | None = None,
) -> Check:
    reason = sentence(clause)
    return Check(metric=name, status=status, actual=actual, threshold=threshold, reason=reason)


def passed_if(condition: bool) -> CheckStatus:
    return CheckStatus.PASSED if condition else CheckStatus.FAILED


def check_bound(name: str, figure: Figure, bound: float, *, is_minimum: bool = False) -> Check:
    actual = None if figure.value is None else tidy(figure.value)
    if figure.problem or actual is None:
        status, clause = figure.status_with_problem, figure.problem or f"{figure.what} is unknown"
        return make_check(name, status, clause, actual=actual, threshold=bound)
    met = actual >= tidy(bound) if is_minimum else actual <= tidy(bound)
    if is_minimum:
        relation = "which meets the minimum" if met else "below the minimum"
    else:
        relation = "within the maximum" if met else "above the maximum"
    shown, limit = beside(actual, bound)
    clause = f"{figure.what} is {shown}{figure.unit}, {relation} of {limit}{figure.unit}"
    return make_check(name, passed_if(met), clause, actual=actual, threshold=bound)


def check_change(name: str, ours: Figure, theirs: Figure, kind: str, bound: float) -> Check:
    """`kind` is max_increase or max_decrease, either with _pct. `actual` is the signed change."""
    name, in_percent = f"{name}.{kind}", kind.endswith("_pct")
    way, sign = ("rise", 1) if "increase" in kind else ("fall", -1)
    threshold = sign * bound + 0.0
    if ours.problem or ours.value is None:
        return check_bound(name, ours, threshold).model_copy(update={"actual": None})
    if theirs.problem or theirs.value is None:
        clause = f"in the baseline, {theirs.problem}"
        return make_check(name, CheckStatus.UNAVAILABLE, clause, threshold=threshold)

    change = _change(ours.value, theirs.value)
    story = f"{ours.what} went from {amount(theirs.value)} to {amount(ours.value)}{ours.unit}"
    if in_percent and change:
        change = tidy(100 * change / abs(theirs.value)) if theirs.value else change * math.inf
    if math.isinf(change):
        clause = f"{story}, a {'rise' if change > 0 else 'fall'} beyond any bound"
        return make_check(name, passed_if(change * sign < 0), clause, threshold=threshold)
    met, unit = change * sign <= bound, "%" if in_percent else ours.unit
    shown, limit = beside(change * sign, bound)
    clause = f"{story}, which is no {way}"
    if change * sign > 0:
        relation = "within" if met else "more than"
        clause = f"{story}, a {way} of {shown}{unit}, {relation} the {limit}{unit} allowed"
    return make_check(name, passed_if(met), clause, actual=change, threshold=threshold)


def why_lacking(side: Side, name: str, *, role: str = "experiment") -> str:
    lack = f"the {role} has no current scores for '{name}'"
    if not side.metrics:
        return f"{lack} or any other metric; score it, or score it again if its outputs changed"
    return f"{lack}; it has {listing([scores.name for scores in side.metrics.values()])}"


def named_metrics(keys: Sequence[MetricKey], names: Iterable[str]) -> dict[str, MetricKey | None]:
    """The metrics that a rule names, by the name for their checks. None where there is none."""
    found: dict[str, MetricKey | None] = {}
    for name in names:
        matches = find_metrics(keys, name)
        if len(matches) > 1:
            found |= {full_name(key): key for key in matches}
        else:
            found[name] = next(iter(matches), None)
    return found


def _change(ours: float, theirs: float) -> float:
    """Rounded to the digits that the two numbers have, so that 0.31 less 0.3 is exactly 0.01."""
    return float(Decimal(repr(tidy(ours))) - Decimal(repr(tidy(theirs))))
