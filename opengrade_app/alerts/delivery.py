"""Calls webhooks, and tries again for nearly two hours if they fail.

A worker that is killed during a call makes it again, so the payload has an `id` to tell by.
No message here may hold more of a URL than its host: the path is usually the secret.
"""

import logging
import uuid
from datetime import datetime, timedelta
from typing import Any

import httpx
from procrastinate import BaseRetryStrategy, RetryDecision
from procrastinate.jobs import Job
from sqlmodel import Session, col, select

from opengrade_app.access import outbound
from opengrade_app.access.sealing import unseal
from opengrade_app.alerts.models import AlertEvent, AlertRule
from opengrade_app.alerts.schemas import Delivery, EventKind
from opengrade_app.db.engine import transaction
from opengrade_app.db.tables import now
from opengrade_app.errors import OpenGradeError
from opengrade_app.jobs.queue import WHILE_DATABASE_IS_AWAY, queue
from opengrade_app.settings import settings

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
_RETRY_SECONDS = (5, 30, 120, 600, 1800, 3600)


class _TryAgain(Exception):
    def __init__(self, at: datetime) -> None:
        self.at = at


class _AsTheEventSays(BaseRetryStrategy):
    def get_retry_decision(self, *, exception: BaseException, job: Job) -> RetryDecision | None:
        if isinstance(exception, _TryAgain):
            return RetryDecision(retry_at=exception.at)
        return WHILE_DATABASE_IS_AWAY.get_retry_decision(exception=exception, job=job)


@queue.task(name="deliver_alert", retry=_AsTheEventSays(), priority=5)
def deliver_alert(event_id: str) -> None:
    with transaction() as session:
        if (event := _waiting(session, event_id)) is None:
            return
        if event.attempts and _overtaken(session, event):
            event.next_attempt_at = None
            return
        rule = session.get_one(AlertRule, event.rule_id)

    # No connection is held during the call.
    body = {"text": event.payload["text"]} if rule.webhook_format == "slack" else event.payload
    status, problem = _post(rule, body)
    if problem:
        log.warning("The alert event %s was not delivered. %s", event_id, problem)

    with transaction() as session:
        if (event := _waiting(session, event_id)) is None:
            return
        event.delivery_status, event.delivery_error, event.next_attempt_at = status, problem, None
        if problem and event.event != EventKind.TEST and event.attempts < len(_RETRY_SECONDS):
            event.next_attempt_at = now() + timedelta(seconds=_RETRY_SECONDS[event.attempts])
        event.attempts += 1
    if event.next_attempt_at:
        raise _TryAgain(event.next_attempt_at)


def _waiting(session: Session, event_id: str) -> AlertEvent | None:
    """The locked event, unless it is gone or needs no further attempt."""
    event = session.get(AlertEvent, uuid.UUID(event_id), with_for_update=True)
    if event and (event.delivery_status == Delivery.PENDING or event.next_attempt_at):
        return event
    return None


def _overtaken(session: Session, event: AlertEvent) -> bool:
    """A late "firing" after its "resolved" would leave the reader with the wrong state."""
    newer = select(AlertEvent.id).where(
        AlertEvent.rule_id == event.rule_id,
        col(AlertEvent.created_at) > event.created_at,
        AlertEvent.event != EventKind.TEST,
        AlertEvent.delivery_status == Delivery.SENT,
    )
    return session.exec(newer.limit(1)).first() is not None


def _post(rule: AlertRule, body: dict[str, Any]) -> tuple[Delivery, str | None]:
    try:
        if rule.sealed_webhook_url:
            url = unseal(rule.sealed_webhook_url).get_secret_value()
            status = outbound.request("POST", url, json=body, timeout=TIMEOUT_SECONDS).status_code
        elif own := settings().alert_webhook_url:
            # The operator chose this one, so it may be private.
            with httpx.stream(
                "POST",
                str(own.get_secret_value()),
                json=body,
                timeout=TIMEOUT_SECONDS,
                trust_env=False,
            ) as reply:
                status = reply.status_code
        else:
            return Delivery.SKIPPED, None
    except OpenGradeError as error:
        return Delivery.FAILED, str(error)
    except httpx.HTTPError as error:
        return Delivery.FAILED, f"ALERT_WEBHOOK_URL did not answer: {type(error).__name__}."
    if httpx.codes.is_success(status):
        return Delivery.SENT, None
    return Delivery.FAILED, f"The webhook answered with status {status}."
