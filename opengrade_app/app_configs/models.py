import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlmodel import Field

from opengrade_app.db.tables import Record, Table, VerbatimJson, now


class AppConfig(Record, table=True):
    __table_args__ = (UniqueConstraint("project_id", "name", "version"),)

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    name: str
    version: int
    description: str | None = None
    prompt: dict[str, Any] = Field(sa_type=VerbatimJson)
    model: dict[str, Any] = Field(sa_type=VerbatimJson)
    retrieval: dict[str, Any] = Field(sa_type=VerbatimJson)
    content_hash: str


class AppConfigAlias(Table, table=True):
    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE", primary_key=True)
    name: str = Field(primary_key=True)
    app_config_id: uuid.UUID = Field(foreign_key="app_configs.id", ondelete="CASCADE", index=True)
    updated_at: datetime = Field(default_factory=now)
