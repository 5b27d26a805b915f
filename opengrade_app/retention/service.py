"""A project's retention period, and purges on request."""

import uuid
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import literal, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col

from opengrade_app.db.engine import transaction
from opengrade_app.db.tables import now
from opengrade_app.projects.models import Project
from opengrade_app.retention.expiry import Expiry
from opengrade_app.retention.models import RetentionSetting
from opengrade_app.retention.purge import count_expired, delete_expired
from opengrade_app.retention.schemas import Counts, Purge, Retention, RetentionChange
from opengrade_app.settings import settings

_TIME_TO_MEND_A_TYPO = timedelta(hours=1)


def get_retention(session: Session, project_id: uuid.UUID) -> Retention:
    own = session.get(RetentionSetting, project_id, populate_existing=True)
    days, expiry = _expiry(session, project_id)
    return Retention(
        retention_days=own and own.retention_days,
        default_days=settings().retention_days,
        effective_days=days,
        cutoff=expiry and expiry.cutoff,
        next_purge_at=expiry and (own.due_at if own else now()),
        would_delete=count_expired(session, expiry) if expiry else Counts(),
    )


def set_retention(session: Session, project_id: uuid.UUID, change: RetentionChange) -> Retention:
    """This deletes nothing yet: the answer shows what the next purge would."""
    values = {**dict(change), "due_at": now() + min(_interval(), _TIME_TO_MEND_A_TYPO)}
    statement = insert(RetentionSetting).values(project_id=project_id, **values)
    session.execute(statement.on_conflict_do_update(index_elements=["project_id"], set_=values))
    return get_retention(session, project_id)


def try_retention(session: Session, project_id: uuid.UUID, days: int) -> Counts:
    """What a purge would delete now under another period."""
    return count_expired(session, Expiry(project_id, now() - timedelta(days=days)))


def purge(project_id: uuid.UUID, *, dry_run: bool = False) -> Purge:
    """Works in transactions of its own."""
    with transaction() as session:
        days, expiry = _expiry(session, project_id)
        counts = count_expired(session, expiry) if expiry and dry_run else Counts()
    if not dry_run:
        counts = Counts(**sum(purge_batches(project_id), Counter[str]()))
    cutoff = expiry and expiry.cutoff
    return Purge(dry_run=dry_run, retention_days=days, cutoff=cutoff, deleted=counts)


def purge_batches(project_id: uuid.UUID) -> Iterator[Counter[str]]:
    """Deletes a batch at each step. If the period is changed meanwhile, it stops."""
    with transaction() as session:
        days, expiry = _expiry(session, project_id)
    for batch in delete_expired(expiry) if expiry else ():
        yield batch
        with transaction() as session:
            if _expiry(session, project_id)[0] != days:
                return


def claim_due_projects(session: Session) -> list[uuid.UUID]:
    """Once this commits, no worker takes these projects again for an interval."""
    moment = now()
    due = update(RetentionSetting).where(col(RetentionSetting.due_at) <= moment)
    if settings().retention_days:
        everyone = select(col(Project.id), literal(moment)).with_for_update(
            read=True, key_share=True
        )
        adding = insert(RetentionSetting).from_select(["project_id", "due_at"], everyone)
        session.execute(adding.on_conflict_do_nothing())
    else:
        due = due.where(col(RetentionSetting.retention_days).is_not(None))
    claimed = due.values(due_at=moment + _interval()).returning(col(RetentionSetting.project_id))
    return list(session.scalars(claimed))


def _expiry(session: Session, project_id: uuid.UUID) -> tuple[int | None, Expiry | None]:
    own = select(col(RetentionSetting.retention_days)).filter_by(project_id=project_id)
    days = session.scalar(own) or settings().retention_days
    return days, Expiry(project_id, now() - timedelta(days=days)) if days else None


def _interval() -> timedelta:
    return timedelta(hours=settings().retention_interval_hours)
