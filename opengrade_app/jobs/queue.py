"""The job queue. A job may run twice after a crash, so every task must be idempotent."""

from typing import Any

import procrastinate
from procrastinate.manager import JobManager
from procrastinate.tasks import Task
from sqlmodel import Session

from opengrade_app.db.engine import driver_connection
from opengrade_app.errors import Busy

# Only the worker opens a connector of its own; everyone else enqueues through a session.
queue = procrastinate.App(connector=procrastinate.PsycopgConnector())

SCORING_QUEUE = "scoring"

WHILE_DATABASE_IS_AWAY = procrastinate.RetryStrategy(
    max_attempts=100, wait=2, retry_exceptions=[Busy]
)


def enqueue(
    session: Session, task: Task[Any, Any, Any], *, lock: str | None = None, **arguments: Any
) -> None:
    """Queue a job that exists only if the session commits. Jobs with one `lock` run in turn."""
    job = task.configure(connection=driver_connection(session), lock=lock)
    # In the worker the queue's own connector is asynchronous, and cannot join our transaction.
    job.job_manager = JobManager(procrastinate.SyncPsycopgConnector())
    job.defer(**arguments)
