"""Rules that count single items: new failures, and failures of the items marked critical."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from sqlmodel import Session, select

from opengrade_app import limits
from opengrade_app.comparison.coverage import error_caveat
from opengrade_app.comparison.pairs import ABSENT
from opengrade_app.comparison.scores import MetricKey, Side, item_label, load_groups
from opengrade_app.comparison.wording import counted
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.db.bulk import among
from opengrade_app.evaluators.verdict import Label
from opengrade_app.gate.checks import make_check, named_metrics, passed_if, why_lacking
from opengrade_app.gate.policy import CriticalRule
from opengrade_app.gate.regression import Trial, covered_metrics, plan_trials
from opengrade_app.gate.schemas import Check, CheckStatus, FailingItem

# A spreadsheet's cells arrive as text.
_MARKS = frozenset({"true", "yes", "y", "x", "1", "1.0"})
_NO_VERDICT = "the metric gives no pass or fail to count"


class _Failure(NamedTuple):
    item_id: uuid.UUID
    candidate_label: Label | None
    baseline_label: Label | None


def check_new_failures(
    session: Session,
    allowed: int | Mapping[str, int],
    trials: Sequence[Trial],
    candidate: Side,
    baseline: Side,
) -> Iterator[Check]:
    """One limit covers all of `trials`; limits by name cover the metrics they name."""
    same_items = candidate.experiment.dataset_id == baseline.experiment.dataset_id
    if isinstance(allowed, int):
        limited = [(trial, allowed) for trial in trials if trial.applies]
    else:
        limited = [
            (trial, limit)
            for name, limit in allowed.items()
            for trial in plan_trials(
                covered_metrics([name], candidate, baseline), candidate, baseline, required=True
            )
        ]
    for trial, limit in limited:
        name, pairs = f"{trial.name}.new_failures", trial.pairs
        if trial.problem or pairs is None:
            yield trial.undecided(".new_failures", limit)
            continue
        if pairs.baseline.is_diagnostic:
            yield make_check(name, CheckStatus.UNAVAILABLE, _NO_VERDICT, threshold=limit)
            continue
        ours, theirs = pairs.pass_shares
        failures = []
        for entry in np.flatnonzero((theirs > 0.5) & ~(ours > 0.5)):
            row = pairs.candidate_rows[entry]
            # On another dataset version, an item with no result may just have been removed.
            if row != ABSENT or same_items:
                label = None if row == ABSENT else item_label(pairs.candidate.labels.item(row))
                failures.append(_Failure(pairs.item_id(int(entry)), label, Label.PASS))
        passes = counted(int((theirs > 0.5).sum()), "item")
        finding = f"of the {passes} that passed on the baseline, {len(failures):,} no longer pass"
        yield _count_check(session, name, failures, limit, finding)


def check_critical(
    session: Session, rule: CriticalRule, candidate: Side, baseline: Side | None
) -> list[Check]:
    marked = [
        item_id
        for value, item_ids in load_groups(session, candidate, rule.by).items()
        if value and value.strip().lower() in _MARKS
        for item_id in item_ids
    ]
    if not marked:
        clause = f"no item has '{rule.by}' set to true in its metadata"
        return [make_check(f"critical.{rule.by}.items", CheckStatus.UNAVAILABLE, clause)]
    critical = candidate.split({rule.by: marked})[rule.by]
    if rule.metrics:
        keys = named_metrics(list(candidate.metrics), rule.metrics)
    else:
        keys = {each.name: key for key, each in candidate.metrics.items() if not each.is_diagnostic}
    checks = [
        _check_critical_metric(session, rule, name, key, critical, marked, baseline)
        for name, key in keys.items()
    ]
    if all(check.status == CheckStatus.SKIPPED for check in checks):
        clause = f"no metric has a current verdict on the {counted(len(marked), 'critical item')}"
        checks.append(make_check("critical", CheckStatus.UNAVAILABLE, clause))
    return checks


def _check_critical_metric(
    session: Session,
    rule: CriticalRule,
    name: str,
    key: MetricKey | None,
    critical: Side,
    marked: Sequence[uuid.UUID],
    baseline: Side | None,
) -> Check:
    check_name, limit = f"critical.{name}.failures", rule.max_failures
    if key is None or critical.metrics[key].is_diagnostic:
        clause = _NO_VERDICT if key else why_lacking(critical, name)
        return make_check(check_name, CheckStatus.UNAVAILABLE, clause, threshold=limit)
    scores = critical.metrics[key]
    if scores.counts.n_skipped == len(marked) and not rule.metrics:
        clause = "the metric applies to none of the critical items"
        return make_check(check_name, CheckStatus.SKIPPED, clause, threshold=limit)

    rows = {item_id: row for row, item_id in enumerate(scores.item_ids)}
    before = baseline.metrics.get(key) if baseline else None
    labels_before = dict(zip(before.pairing_keys, before.labels, strict=True)) if before else {}
    failures = []
    for item_id in marked:
        if (row := rows.get(item_id)) is None:
            failures.append(_Failure(item_id, None, None))
        elif misses := [label for label in scores.labels[row] if label != Label.PASS]:
            was = item_label(labels_before.get(scores.pairing_keys[row], ()))
            failures.append(_Failure(item_id, item_label(misses), was))
    finding = f"{len(failures):,} of {counted(len(marked), 'critical item')} did not pass"
    check = _count_check(session, check_name, failures, limit, finding)
    if caveat := error_caveat(scores):
        reason = f"{check.reason} Of these items, {caveat}."
        return check.model_copy(update={"status": CheckStatus.UNAVAILABLE, "reason": reason})
    return check


def _count_check(
    session: Session, name: str, failures: Sequence[_Failure], limit: int, finding: str
) -> Check:
    met = len(failures) <= limit
    clause = f"{finding}, {'within' if met else 'more than'} the {limit:,} allowed"
    check = make_check(name, passed_if(met), clause, actual=len(failures), threshold=limit)
    shown = failures[: limits.FAILING_ITEMS_SHOWN]
    query = select(DatasetItem.id, DatasetItem.input)
    ids = [failure.item_id for failure in shown]
    inputs = dict(session.exec(query.where(among(DatasetItem.id, ids))).all()) if ids else {}
    check.items = [
        FailingItem(
            dataset_item_id=item_id, input=inputs[item_id], candidate_label=now, baseline_label=was
        )
        for item_id, now, was in shown
    ]
    return check
