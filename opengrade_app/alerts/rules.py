"""Creating, changing and listing alert rules."""

import uuid
from datetime import timedelta

import httpx
from pydantic import SecretStr
from sqlalchemy import func
from sqlmodel import Session, col, select

from opengrade_app import limits
from opengrade_app.access import outbound
from opengrade_app.access.sealing import seal
from opengrade_app.alerts import conditions, metrics
from opengrade_app.alerts.models import AlertRule
from opengrade_app.alerts.schemas import AlertMetric, RuleChange, RuleCreate, RuleView, State, Watch
from opengrade_app.alerts.wording import describe
from opengrade_app.db.locks import take_turn
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Conflict, Invalid
from opengrade_app.schemas import parse
from opengrade_app.settings import settings

_USUAL_MIN_SAMPLES = 10
_STORED = set(RuleCreate.model_fields) - {"webhook_url"}
_FOUND = ("last_evaluated_at", "last_value", "last_observed", "last_baseline", "last_samples")
_FORGOTTEN = (*_FOUND, "firing_since", "past_until", "past_values")


def create_rule(session: Session, project_id: uuid.UUID, new: RuleCreate) -> RuleView:
    take_turn(session, "alert rules", project_id)
    held = session.exec(select(func.count()).where(AlertRule.project_id == project_id)).one()
    if held >= limits.ALERT_RULES:
        raise Conflict(f"A project can have {limits.ALERT_RULES} alert rules. Delete one first.")
    rule = AlertRule(
        project_id=project_id,
        state=State.NO_DATA,
        due_at=now() + timedelta(seconds=settings().alerts_interval_seconds),
        **_checked(new).model_dump(include=_STORED),
    )
    _set_webhook(rule, new.webhook_url)
    session.add(rule)
    return view_of(rule)


def get_rule(
    session: Session, rule_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> RuleView:
    return view_of(fetch(session, AlertRule, rule_id, project_id=project_id))


def list_rules(session: Session, project_id: uuid.UUID) -> list[RuleView]:
    query = select(AlertRule).where(AlertRule.project_id == project_id)
    oldest_first = query.order_by(col(AlertRule.created_at), col(AlertRule.id))
    return [view_of(rule) for rule in session.exec(oldest_first)]


def update_rule(
    session: Session,
    rule_id: uuid.UUID | str,
    change: RuleChange,
    *,
    project_id: uuid.UUID | None = None,
) -> RuleView:
    rule = fetch(session, AlertRule, rule_id, project_id=project_id, lock=True)
    before, kept = Watch.model_validate(rule), rule.model_dump(include=_STORED)
    if change.metric and rule.min_samples == usual_min_samples(before.metric):
        # A rate's 10 would keep a rule on traffic from ever seeing an outage.
        kept["min_samples"] = None
    given = change.model_dump(include=_STORED, exclude_unset=True)
    rule.sqlmodel_update(_checked(parse(RuleCreate, kept | given)).model_dump(include=_STORED))
    if "webhook_url" in change.model_fields_set:
        _set_webhook(rule, change.webhook_url)
    if Watch.model_validate(rule) != before or not rule.enabled:
        rule.sqlmodel_update({"state": State.NO_DATA, **dict.fromkeys(_FORGOTTEN)})
    rule.updated_at = now()
    return view_of(rule)


def delete_rule(
    session: Session, rule_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> None:
    session.delete(fetch(session, AlertRule, rule_id, project_id=project_id, lock=True))


def view_of(rule: AlertRule) -> RuleView:
    return RuleView(
        **rule.model_dump(include=set(RuleView.model_fields)),
        description=describe(Watch.model_validate(rule)),
        notifies=bool(rule.sealed_webhook_url or settings().alert_webhook_url),
    )


def usual_min_samples(metric: AlertMetric) -> int:
    return 0 if metric in metrics.TOTALS else _USUAL_MIN_SAMPLES


def _checked(rule: RuleCreate) -> RuleCreate:
    """With its defaults filled in, and without the fields that mean nothing to it."""
    rule = rule.model_copy()
    if rule.min_samples is None:
        rule.min_samples = usual_min_samples(rule.metric)
    if rule.metric not in metrics.OF_SCORES:
        rule.score_name = None
    if rule.metric not in metrics.OF_A_NAMED_SCORE:
        rule.score_source = None
    elif not rule.score_name:
        raise Invalid(f"`{rule.metric}` needs the `score_name` to watch.")
    if rule.condition == "threshold":
        rule.baseline_minutes = None
        if rule.operator == "abs":
            raise Invalid("`abs` is for a change or an anomaly. Use `gt` or `lt` on a threshold.")
        if rule.metric in metrics.RATES and not 0 <= rule.threshold <= 1:
            raise Invalid("A rate's threshold is from 0 to 1: 5% is 0.05.")
    elif rule.metric == AlertMetric.NEEDS_REVIEW:
        raise Invalid("`needs_review` can only be compared with a threshold.")
    if rule.operator == "abs" and rule.threshold <= 0:
        raise Invalid("With `abs` the threshold is a distance in either direction, so above 0.")
    if rule.condition == "anomaly" and rule.baseline_minutes:
        fewest, most = conditions.FEWEST_PAST_WINDOWS, conditions.MOST_PAST_WINDOWS
        if not fewest <= rule.baseline_minutes // rule.window_minutes <= most:
            raise Invalid(
                f"An anomaly's baseline is {fewest} to {most} windows: set `baseline_minutes` "
                f"from {fewest * rule.window_minutes} to {most * rule.window_minutes}."
            )
    return rule


def _set_webhook(rule: AlertRule, given: SecretStr | None) -> None:
    rule.sealed_webhook_url = rule.webhook_host = None
    if url := given.get_secret_value().strip() if given else None:
        outbound.check_url(url)
        rule.sealed_webhook_url, rule.webhook_host = seal(SecretStr(url)), httpx.URL(url).host
