import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import Index, String, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import Field

from opengrade_app.db.tables import Record, Table, VerbatimJson

_Texts: Any = ARRAY(String)


class Claimable(Record):
    """Work that any worker may take once it is due. See `claims`."""

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    # Null when there is nothing left to do. While it is claimed, the end of the lease.
    due_at: datetime | None = None
    claim: uuid.UUID | None = None


class LiveInteraction(Claimable, table=True):
    """A question that the application answered in production."""

    __table_args__ = (
        Index("ix_live_interactions_project", "project_id", "created_at", "id"),
        Index("ix_live_interactions_due", "due_at", postgresql_where=text("due_at IS NOT NULL")),
        Index(
            "ix_live_interactions_external_id",
            "project_id",
            "external_id",
            unique=True,
            postgresql_where=text("external_id IS NOT NULL"),
        ),
    )

    question: str
    answer: str
    documents: list[Any] | None = Field(default=None, sa_type=VerbatimJson)
    meta: dict[str, Any] | None = Field(default=None, sa_type=VerbatimJson)
    external_id: str | None = None
    source_trace_id: str | None = None
    # No foreign key: once its set is deleted, an interaction is scored by the default one.
    metrics_set_id: uuid.UUID | None = None
    judge_status: str
    judge_error: str | None = None
    # Set by a rescore, which asks the model again whatever the cache holds.
    fresh: bool = False
    scored_at: datetime | None = None


class TraceArrival(Claimable, table=True):
    """Traces to grade, as they were at `created_at`. Ingest adds one row to a transaction."""

    __table_args__ = (
        Index("ix_trace_arrivals_due", "for_judges", "due_at"),
        Index("ix_trace_arrivals_project", "project_id", "created_at"),
    )

    trace_ids: list[str] = Field(sa_type=_Texts)
    # Code checks come first, and pass the sampled traces on: a slow model holds no check back.
    for_judges: bool = False


class LiveSetting(Table, table=True):
    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE", primary_key=True)
    judge_traces: bool
    sample_rate: float
