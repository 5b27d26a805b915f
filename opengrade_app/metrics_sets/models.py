import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import Index, UniqueConstraint, text
from sqlmodel import Field

from opengrade_app.db.tables import Record, VerbatimJson, now


class MetricsSet(Record, table=True):
    __table_args__ = (
        UniqueConstraint("project_id", "name", "version"),
        Index(
            "ix_metrics_sets_default",
            "project_id",
            unique=True,
            postgresql_where=text("is_project_default"),
        ),
    )

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    updated_at: datetime = Field(default_factory=now)
    name: str
    version: int = 1
    description: str | None = None
    is_project_default: bool = False
    entries: list[dict[str, Any]] = Field(sa_type=VerbatimJson)
