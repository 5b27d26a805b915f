"""The clock of alerts. Each rule says when it is due, so any number of workers can share them."""

import logging
from datetime import UTC, datetime, timedelta

from opengrade_app.alerts.evaluation import claim_due_rule, evaluate_rule
from opengrade_app.db.engine import transaction
from opengrade_app.db.tables import now
from opengrade_app.jobs.queue import queue
from opengrade_app.settings import settings

log = logging.getLogger(__name__)

_TICK_SECONDS = 5


@queue.periodic(cron=f"* * * * * */{_TICK_SECONDS}")
@queue.task(name="evaluate_due_alerts", priority=5)
def evaluate_due_alerts(timestamp: int) -> None:
    """Works for one tick and leaves the rest to the next, so ticks cannot fill the worker."""
    tick = datetime.fromtimestamp(timestamp, UTC)
    stop = now() + timedelta(seconds=_TICK_SECONDS)
    while settings().alerts_enabled and now() < stop:
        with transaction() as session:
            rule_id = claim_due_rule(session, tick)
        if rule_id is None:
            return
        try:
            with transaction() as session:
                evaluate_rule(session, rule_id)
        except Exception:
            log.exception("The alert rule %s could not be evaluated", rule_id)
