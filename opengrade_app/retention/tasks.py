"""Deletions that take long, as jobs. Each carries on from wherever a killed worker left off."""

import time
import uuid
from itertools import islice

from sqlalchemy import delete
from sqlmodel import Session

from opengrade_app.db.engine import transaction
from opengrade_app.jobs.queue import WHILE_DATABASE_IS_AWAY, enqueue, queue
from opengrade_app.projects.models import Project
from opengrade_app.retention.service import claim_due_projects, purge_batches
from opengrade_app.traces.deletion import delete_project_traces

# An operator who starts the server with the wrong period has this long to stop it.
_FIRST_PURGE_AT = time.monotonic() + 60
# One deletion at a time, so that they leave the worker and the disk to others.
_IN_TURN = "deletion"
# Short jobs let a worker stop promptly.
_BATCHES_PER_JOB = 20


def queue_purge(session: Session, project_id: uuid.UUID) -> None:
    enqueue(session, purge_project, lock=_IN_TURN, project_id=str(project_id))


def delete_project(session: Session, project_id: uuid.UUID) -> None:
    """The project is gone once this commits. Its traces, which nothing reaches, follow in a job."""
    session.execute(delete(Project).filter_by(id=project_id))
    enqueue(session, clear_deleted_project, lock=_IN_TURN, project_id=str(project_id))


@queue.periodic(cron="* * * * * */20")
@queue.task(name="schedule_purges")
def schedule_purges(timestamp: int) -> None:
    if time.monotonic() >= _FIRST_PURGE_AT:
        with transaction() as session:
            for project_id in claim_due_projects(session):
                queue_purge(session, project_id)


@queue.task(name="purge_project", retry=WHILE_DATABASE_IS_AWAY, priority=-1)
def purge_project(project_id: str) -> None:
    key = uuid.UUID(project_id)
    if len(list(islice(purge_batches(key), _BATCHES_PER_JOB))) == _BATCHES_PER_JOB:
        with transaction() as session:
            queue_purge(session, key)


@queue.task(name="clear_deleted_project", retry=WHILE_DATABASE_IS_AWAY, priority=-1)
def clear_deleted_project(project_id: str) -> None:
    with transaction() as session:
        if delete_project_traces(session, uuid.UUID(project_id)):
            enqueue(session, clear_deleted_project, lock=_IN_TURN, project_id=project_id)
