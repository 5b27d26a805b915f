"""Looks at a rule's numbers, moves its state, and says when that is news."""

import uuid
from datetime import UTC, datetime, timedelta

from sqlalchemy import update
from sqlmodel import Session, col, select

from opengrade_app.alerts import conditions
from opengrade_app.alerts.events import once_tried, record_event
from opengrade_app.alerts.metrics import read_metric
from opengrade_app.alerts.models import AlertRule
from opengrade_app.alerts.schemas import Evaluation, EventKind, Finding, State, Watch
from opengrade_app.db.engine import call
from opengrade_app.db.tables import now
from opengrade_app.projects.service import get_project
from opengrade_app.settings import settings

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ENABLED = select(AlertRule).where(col(AlertRule.enabled))


async def evaluate_now(project: uuid.UUID | str) -> list[Evaluation]:
    """Evaluate every enabled rule, and wait to see how the notifications went."""
    results = await call(evaluate_project, project)
    tried = await once_tried([result.event for result in results if result.event])
    events = {event.rule_id: event for event in tried}
    return [result.model_copy(update={"event": events.get(result.rule_id)}) for result in results]


def evaluate_project(session: Session, project: uuid.UUID | str) -> list[Evaluation]:
    """Every enabled rule, with its past windows read afresh."""
    project_id = get_project(session, project).id
    query = _ENABLED.where(AlertRule.project_id == project_id).with_for_update(key_share=True)
    rules = session.exec(query.order_by(col(AlertRule.created_at), col(AlertRule.id))).all()
    for rule in rules:
        rule.past_until = None
    return [_evaluate(session, rule) for rule in rules]


def claim_due_rule(session: Session, tick: datetime) -> uuid.UUID | None:
    """Once this commits, no worker takes the rule again for an interval, even if it fails."""
    due = select(AlertRule.id).where(col(AlertRule.enabled), AlertRule.due_at <= tick)
    due = due.order_by(col(AlertRule.due_at)).limit(1)
    rule_id = session.exec(due.with_for_update(key_share=True, skip_locked=True)).first()
    later = tick + timedelta(seconds=settings().alerts_interval_seconds)
    if rule_id:
        session.execute(update(AlertRule).filter_by(id=rule_id).values(due_at=later))
    return rule_id


def evaluate_rule(session: Session, rule_id: uuid.UUID) -> None:
    query = _ENABLED.where(AlertRule.id == rule_id).with_for_update(key_share=True)
    if rule := session.exec(query).first():
        _evaluate(session, rule)


def _evaluate(session: Session, rule: AlertRule) -> Evaluation:
    """The rule is locked, so of two evaluations at once only the first can notify."""
    at = now()
    found = _look(session, rule, at)
    news = _news(rule, found.state, at)
    if found.state != State.NO_DATA:
        rule.firing_since = (rule.firing_since or at) if found.state == State.FIRING else None
    rule.state, rule.last_evaluated_at = found.state, at
    rule.last_value, rule.last_samples = found.value, found.samples
    rule.last_observed, rule.last_baseline = found.observed, found.baseline
    if news:
        rule.last_notified_at = at
    event = record_event(session, rule, news, found) if news else None
    return Evaluation(rule_id=rule.id, name=rule.name, event=event, **dict(found))


def _news(rule: AlertRule, state: State, at: datetime) -> EventKind | None:
    if state == State.OK and rule.firing_since:
        return EventKind.RESOLVED
    if state != State.FIRING:
        return None
    if not rule.firing_since:
        return EventKind.FIRING
    quiet_minutes = (at - (rule.last_notified_at or at)) / timedelta(minutes=1)
    # Traffic that hovers at `min_samples` goes in and out of `no_data` in one incident.
    is_back = rule.state == State.NO_DATA and quiet_minutes >= rule.window_minutes
    repeats = rule.repeat_minutes and quiet_minutes >= rule.repeat_minutes
    return EventKind.FIRING if is_back or repeats else None


def _look(session: Session, rule: AlertRule, at: datetime) -> Finding:
    watch = Watch.model_validate(rule)
    window = timedelta(minutes=watch.window_minutes)
    baseline = timedelta(minutes=conditions.baseline_minutes(watch))
    start = at - window
    if watch.condition == "change":
        edges = [start - baseline, start, at]
        before, current = read_metric(session, rule.project_id, watch, edges)
        return conditions.against_baseline(watch, current, before)
    [current] = read_metric(session, rule.project_id, watch, [start, at])
    if watch.condition == "threshold":
        return conditions.against_threshold(watch, current)
    # The past ends before the current window starts, so a spike cannot hide in its own baseline.
    past_until = start - (start - _EPOCH) % window
    if rule.past_until != past_until:
        edges = [past_until - back * window for back in range(baseline // window, -1, -1)]
        past = read_metric(session, rule.project_id, watch, edges)
        rule.past_until, rule.past_values = past_until, conditions.usable_past(watch, past)
    return conditions.against_past(watch, current, rule.past_values or [])
