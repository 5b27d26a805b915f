import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import Index, String, text
from sqlmodel import Field

from opengrade_app.db.tables import Record, VerbatimJson, now

TRACE_SCORE_KEY = ("project_id", "trace_id", "span_id", "name", "source", "author", "end_user")
_OF_INTERACTION = text("interaction_id IS NOT NULL")
# A query that repeats this can use the small index of such scores.
IN_TROUBLE = "label IN ('FAIL', 'ERROR')"
# As in `traces`, so that a join can use the indexes of both sides.
_TraceId: Any = String(collation="C")


class Score(Record, table=True):
    """One metric's reading of one subject: a run's result, an interaction, a trace or a span."""

    __table_args__ = (
        Index(
            "ix_scores_in_trouble",
            "project_id",
            "trace_id",
            postgresql_include=["name", "source", "label"],
            postgresql_where=text(f"{IN_TROUBLE} AND trace_id IS NOT NULL"),
        ),
        Index(
            "ix_scores_run",
            "run_id",
            "dataset_item_id",
            "name",
            "repeat",
            unique=True,
            postgresql_where=text("run_id IS NOT NULL"),
        ),
        Index(
            "ix_scores_trace",
            *TRACE_SCORE_KEY,
            unique=True,
            postgresql_nulls_not_distinct=True,
            postgresql_where=text("trace_id IS NOT NULL"),
        ),
        Index(
            "ix_scores_interaction",
            "interaction_id",
            "name",
            unique=True,
            postgresql_where=_OF_INTERACTION,
        ),
        Index(
            "ix_scores_live", "project_id", "name", "updated_at", postgresql_where=_OF_INTERACTION
        ),
        # With `run_id IS NULL`, a time window in production steps over every experiment's scores.
        Index("ix_scores_project", "project_id", "run_id", "updated_at"),
    )

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    updated_at: datetime = Field(default_factory=now)
    name: str
    source: str
    value: float | None = None
    text_value: str | None = None
    threshold: float | None = None
    label: str | None = None
    explanation: str | None = None
    meta: dict[str, Any] | None = Field(default=None, sa_type=VerbatimJson)
    evaluator_id: uuid.UUID | None = None

    run_id: uuid.UUID | None = Field(
        default=None, foreign_key="evaluation_runs.id", ondelete="CASCADE"
    )
    dataset_item_id: uuid.UUID | None = None
    repeat: int | None = None

    interaction_id: uuid.UUID | None = Field(
        default=None, foreign_key="live_interactions.id", ondelete="CASCADE"
    )

    # No foreign key: a score may arrive before its trace.
    trace_id: str | None = Field(default=None, sa_type=_TraceId)
    span_id: str | None = None
    author: str | None = None
    end_user: str | None = None
