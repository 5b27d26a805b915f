import uuid
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlmodel import Field

from opengrade_app.db.tables import QueryableJson, Record, VerbatimJson
from opengrade_app.projects.models import Project


class Evaluator(Record, table=True):
    """One immutable version of the family that shares its project and name."""

    __table_args__ = (UniqueConstraint("project_id", "name", "version"),)

    project_id: uuid.UUID = Field(foreign_key=f"{Project.__tablename__}.id", ondelete="CASCADE")
    name: str
    version: int
    type: str
    config: dict[str, Any] = Field(sa_type=VerbatimJson)
    config_hash: str
    # Each has the fields of `verdict.Metric`.
    metrics: list[dict[str, Any]] = Field(sa_type=QueryableJson)
