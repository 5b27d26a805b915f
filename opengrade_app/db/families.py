"""Tables whose rows are numbered versions of a name within a project."""

import uuid
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, exists
from sqlalchemy.orm import aliased
from sqlmodel import Session, select

from opengrade_app.db.locks import take_turn
from opengrade_app.db.tables import Record

Version = TypeVar("Version", bound=Record)


def lock_newest(
    session: Session, table: type[Version], project_id: uuid.UUID, name: str
) -> Version | None:
    """The highest version of a name. Until the commit, nobody else can add one."""
    take_turn(session, table.__tablename__, project_id, name)
    row: Any = table
    query = select(table).where(row.project_id == project_id, row.name == name)
    return session.exec(query.order_by(row.version.desc()).limit(1)).first()


def is_newest(table: Any) -> ColumnElement[bool]:
    later: Any = aliased(table)
    return ~exists().where(
        later.project_id == table.project_id,
        later.name == table.name,
        later.version > table.version,
    )
