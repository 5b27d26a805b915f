import uuid

from sqlalchemy import UniqueConstraint
from sqlmodel import Field

from opengrade_app.db.tables import Record


class PriceOverride(Record, table=True):
    """US dollars a million tokens."""

    __table_args__ = (UniqueConstraint("project_id", "model"),)

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    model: str
    input: float
    output: float
    cache_read: float | None
    cache_write: float | None
