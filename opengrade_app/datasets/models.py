import uuid
from typing import Any

from sqlalchemy import Index, UniqueConstraint, text
from sqlmodel import Field

from opengrade_app.db.tables import Record, VerbatimJson


class Dataset(Record, table=True):
    """One version. Only the newest version of a name can be writable."""

    __table_args__ = (UniqueConstraint("project_id", "name", "version"),)

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    name: str
    version: int = 1
    description: str | None = None
    task_type: str
    immutable: bool = False
    forked_from_dataset_id: uuid.UUID | None = None
    n_items: int = 0


class DatasetItem(Record, table=True):
    __table_args__ = (
        UniqueConstraint("dataset_id", "position"),
        Index(
            "ix_dataset_items_key",
            "dataset_id",
            "key",
            unique=True,
            postgresql_where=text("key IS NOT NULL"),
        ),
        Index(
            "ix_dataset_items_source_trace",
            "source_trace_id",
            postgresql_where=text("source_trace_id IS NOT NULL"),
        ),
    )

    dataset_id: uuid.UUID = Field(foreign_key="datasets.id", ondelete="CASCADE")
    # Counts from 1 and has gaps where items were removed.
    position: int
    key: str | None = None
    content_hash: str
    input: Any = Field(sa_type=VerbatimJson, nullable=False)
    expected_output: Any = Field(default=None, sa_type=VerbatimJson, nullable=True)
    actual_output: Any = Field(default=None, sa_type=VerbatimJson, nullable=True)
    context: Any = Field(default=None, sa_type=VerbatimJson, nullable=True)
    meta: dict[str, Any] = Field(default_factory=dict, sa_type=VerbatimJson)
    source_trace_id: str | None = None
