"""Shares work among any number of workers. A claim lapses unless its worker keeps renewing it."""

import uuid
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, func, update
from sqlmodel import Session, col, select

from opengrade_app.db.bulk import among
from opengrade_app.jobs.tasks import STALLED_AFTER_SECONDS
from opengrade_app.live.models import Claimable

Work = TypeVar("Work", bound=Claimable)

_LEASE = timedelta(seconds=STALLED_AFTER_SECONDS)


def claim(session: Session, table: type[Work], limit: int, *only: Any, **also: Any) -> list[Work]:
    """Up to `limit` of the rows that are due, longest due first. `also` is set on each."""
    # Idle workers ask several times a second, and this costs far less than building the claim.
    probe = f"SELECT 1 FROM {table.__tablename__} WHERE due_at <= now() LIMIT 1"
    if session.connection().exec_driver_sql(probe).first() is None:
        return []
    due = select(table.id).where(col(table.due_at) <= func.now(), *only)
    taken = _free(due.order_by(col(table.due_at)).limit(limit))
    statement = update(table).where(col(table.id).in_(taken))
    statement = statement.values(claim=uuid.uuid4(), due_at=func.now() + _LEASE, **also)
    return list(session.scalars(statement.returning(table)))


def renew(session: Session, table: type[Work], rows: Collection[Work]) -> None:
    mine = _free(select(table.id).where(still_held(table, rows)))
    session.execute(update(table).where(col(table.id).in_(mine)).values(due_at=func.now() + _LEASE))


def keep_held(session: Session, table: type[Work], rows: Sequence[Work]) -> list[Work]:
    """Those that nobody has taken over or asked for anew, locked until the commit."""
    query = select(table.id, table.claim).where(among(table.id, [row.id for row in rows]))
    locked = session.exec(query.order_by(col(table.id)).with_for_update(key_share=True))
    current = {tuple(pair) for pair in locked}
    return [row for row in rows if (row.id, row.claim) in current]


def still_held(table: type[Work], rows: Collection[Work]) -> ColumnElement[bool]:
    ids, claims = {row.id for row in rows}, {row.claim for row in rows}
    return among(table.id, ids) & among(table.claim, claims)


def _free(query: Any) -> Any:
    """Materialised, so that the planner cannot run it twice and take more than the limit."""
    locking = query.with_for_update(skip_locked=True, key_share=True)
    return select(locking.cte().prefix_with("MATERIALIZED").c.id)
