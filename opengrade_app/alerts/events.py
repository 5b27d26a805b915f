"""The log of notifications. Each is delivered by a job that commits with it."""

import asyncio
import time
import uuid
from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlencode

from sqlmodel import Session, col, select

from opengrade_app.alerts import delivery
from opengrade_app.alerts.models import AlertEvent, AlertRule
from opengrade_app.alerts.rules import view_of
from opengrade_app.alerts.schemas import (
    Delivery,
    EventKind,
    EventListing,
    EventView,
    Finding,
    RuleView,
    Watch,
)
from opengrade_app.alerts.wording import announce
from opengrade_app.db.bulk import among
from opengrade_app.db.engine import call
from opengrade_app.db.tables import fetch, now
from opengrade_app.jobs.queue import enqueue
from opengrade_app.projects.service import get_project
from opengrade_app.settings import settings

_PATIENCE_SECONDS = delivery.TIMEOUT_SECONDS + 5
_RULE_IN_PAYLOAD = {"id", "name", "description", *Watch.model_fields}


def list_events(session: Session, project_id: uuid.UUID, listing: EventListing) -> list[EventView]:
    query = select(AlertEvent).where(AlertEvent.project_id == project_id)
    if listing.rule_id:
        query = query.where(AlertEvent.rule_id == listing.rule_id)
    query = query.order_by(col(AlertEvent.created_at).desc(), col(AlertEvent.id))
    events = session.exec(query.offset(listing.offset).limit(listing.limit))
    return [EventView.model_validate(event) for event in events]


async def send_test(rule_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None) -> EventView:
    """Send a test notification and wait to see how that went. The rule's state stays as it is."""
    return (await once_tried([await call(record_test, rule_id, project_id)]))[0]


def record_test(
    session: Session, rule_id: uuid.UUID | str, project_id: uuid.UUID | None
) -> EventView:
    rule = fetch(session, AlertRule, rule_id, project_id=project_id, lock=True)
    last = {name: getattr(rule, f"last_{name}") for name in ("value", "observed", "baseline")}
    found = Finding.model_validate({"state": rule.state, "samples": rule.last_samples or 0, **last})
    return record_event(session, rule, EventKind.TEST, found)


async def once_tried(events: Sequence[EventView]) -> list[EventView]:
    """The events after their first delivery, or still pending if no worker gets to them soon."""
    deadline, latest = time.monotonic() + _PATIENCE_SECONDS, list(events)
    while any(each.delivery_status == Delivery.PENDING for each in latest):
        if time.monotonic() > deadline:
            break
        await asyncio.sleep(0.1)
        latest = await call(_read_again, latest)
    return latest


def record_event(session: Session, rule: AlertRule, kind: EventKind, found: Finding) -> EventView:
    view, project = view_of(rule), get_project(session, rule.project_id)
    figures = found.model_dump(exclude={"state"})
    event = AlertEvent(
        project_id=project.id,
        rule_id=rule.id,
        rule_name=rule.name,
        event=kind,
        message=announce(kind, rule.name, project.name, view, found),
        threshold=rule.threshold,
        payload={},
        delivery_status=Delivery.PENDING if view.notifies else Delivery.SKIPPED,
        **figures,
    )
    link = _link(project.slug, view)
    event.payload = {
        "text": _for_slack(event.message) + (f"\n{link}" if link else ""),
        "id": str(event.id),
        "event": kind,
        "project": project.model_dump(mode="json", include={"id", "name", "slug"}),
        "rule": view.model_dump(mode="json", include=_RULE_IN_PAYLOAD),
        **figures,
        "url": link,
        "at": event.created_at.isoformat(),
    }
    session.add(event)
    if view.notifies:
        enqueue(session, delivery.deliver_alert, event_id=str(event.id))
    return EventView.model_validate(event)


def _read_again(session: Session, events: Sequence[EventView]) -> list[EventView]:
    rows = session.exec(select(AlertEvent).where(among(AlertEvent.id, (e.id for e in events))))
    stored = {row.id: EventView.model_validate(row) for row in rows}
    return [stored.get(event.id, event) for event in events]


def _for_slack(text: str) -> str:
    """Names must not become links or mentions, also in the chats that copy Slack's format."""
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    for sign, broken in (("@", "@\u200b"), ("](", "]\u200b(")):
        escaped = escaped.replace(sign, broken)
    return " ".join(escaped.split())


def _link(slug: str, rule: RuleView) -> str | None:
    """To the Production page, showing the window that the rule looked at."""
    if (base := settings().public_base_url) is None:
        return None
    until = now().replace(microsecond=0) + timedelta(seconds=1)
    view: dict[str, Any] = {
        "since": (until - timedelta(minutes=rule.window_minutes)).isoformat(),
        "until": until.isoformat(),
        **rule.model_dump(include={"environment", "version"}, exclude_none=True),
    }
    return f"{str(base).rstrip('/')}/projects/{quote(slug)}/production?{urlencode(view)}"
