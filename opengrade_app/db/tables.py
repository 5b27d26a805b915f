"""What tables have in common."""

import uuid
from datetime import UTC, datetime
from typing import Any, TypeVar

from pydantic.alias_generators import to_snake
from sqlalchemy import JSON
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import declared_attr
from sqlmodel import Field, Session, SQLModel

from opengrade_app.errors import NotFound

# Users' values keep their key order and digits in `json`; `jsonb` is for what queries look into.
VerbatimJson: Any = JSON(none_as_null=True)
QueryableJson: Any = JSONB(none_as_null=True)


def now() -> datetime:
    return datetime.now(UTC)


class Table(SQLModel):
    """Names each table for its class: `DatasetItem` is stored in `dataset_items`."""

    @declared_attr.directive
    @classmethod
    def __tablename__(cls) -> Any:  # pyright: ignore[reportIncompatibleVariableOverride]
        name = to_snake(cls.__name__)
        return name + ("es" if name.endswith("s") else "s")


class Record(Table):
    id: uuid.UUID = Field(default_factory=uuid.uuid4, primary_key=True)
    created_at: datetime = Field(default_factory=now)


Row = TypeVar("Row", bound=Record)


def fetch(
    session: Session,
    table: type[Row],
    row_id: uuid.UUID | str,
    *,
    project_id: uuid.UUID | None = None,
    lock: bool = False,
) -> Row:
    """The row with this id. Given a project, a row of another project is as good as missing."""
    key = parse_id(row_id)
    # FOR NO KEY UPDATE, so that rows which refer to this one can still be written.
    locking = {"key_share": True} if lock else None
    row = key and session.get(table, key, with_for_update=locking, populate_existing=lock)
    if row is None or (project_id and getattr(row, "project_id") != project_id):  # noqa: B009
        noun = to_snake(table.__name__).replace("_", " ")
        where = " in this project" if project_id else ""
        raise NotFound(f"There is no {noun} with the id {row_id}{where}.")
    return row


def parse_id(text: uuid.UUID | str) -> uuid.UUID | None:
    try:
        return text if isinstance(text, uuid.UUID) else uuid.UUID(text)
    except ValueError:
        return None
