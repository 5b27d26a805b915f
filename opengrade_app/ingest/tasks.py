"""Clears away log records whose span never came."""

from datetime import timedelta

from sqlalchemy import delete
from sqlmodel import col

from opengrade_app import limits
from opengrade_app.db.engine import transaction
from opengrade_app.db.tables import now
from opengrade_app.ingest.models import EarlyLog
from opengrade_app.jobs.queue import queue


@queue.periodic(cron="*/10 * * * *")
@queue.task(name="forget_early_logs")
def forget_early_logs(timestamp: int) -> None:
    oldest = now() - timedelta(hours=limits.EARLY_LOG_HOURS)
    with transaction() as session:
        session.execute(delete(EarlyLog).where(col(EarlyLog.received_at) < oldest))
