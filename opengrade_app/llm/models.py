import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import Index, text
from sqlmodel import Field

from opengrade_app.db.tables import QueryableJson, Record, Table, VerbatimJson


def _where_set(name: str, *columns: str) -> Index:
    return Index(name, *columns, postgresql_where=text(f"{columns[-1]} IS NOT NULL"))


class Judgment(Record, table=True):
    """The record of one model call. It is also the cache."""

    __table_args__ = (
        Index("ix_judgments_project", "project_id", "created_at"),
        _where_set("ix_judgments_cache", "cache_key"),
        _where_set("ix_judgments_run", "run_id"),
        _where_set("ix_judgments_trace", "project_id", "trace_id"),
        _where_set("ix_judgments_interaction", "interaction_id"),
    )

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    purpose: str
    # No foreign keys from here on: what was paid for stays on record when its run is deleted.
    evaluator_id: uuid.UUID | None = None
    run_id: uuid.UUID | None = None
    dataset_item_id: uuid.UUID | None = None
    repeat: int | None = None
    trace_id: str | None = None
    span_id: str | None = None
    interaction_id: uuid.UUID | None = None
    # The unreadable reply that this call asked to have put right.
    repair_of: uuid.UUID | None = None
    # Set on a free copy, made so that each trace and interaction has judgments of its own.
    cached_from: uuid.UUID | None = None
    cache_key: str | None = None

    provider: str
    model: str
    model_version: str | None = None
    status: str
    error: str | None = None
    request: dict[str, Any] | None = Field(default=None, sa_type=VerbatimJson)
    reply: str | None = None
    result: Any = Field(default=None, sa_type=VerbatimJson, nullable=True)
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    latency_ms: float | None = None
    attempts: int


class ModelSetting(Table, table=True):
    """What an admin has set over the environment, for one connection."""

    name: str = Field(primary_key=True)
    options: dict[str, Any] = Field(default_factory=dict, sa_type=QueryableJson)
    sealed_key: bytes | None = None
    key_address: str | None = None


class BudgetTotal(Table, table=True):
    name: str = Field(primary_key=True)
    spent: float


class BudgetHold(Table, table=True):
    """The most that a call in flight can cost. If its worker dies, that much counts as spent."""

    id: uuid.UUID = Field(primary_key=True)
    name: str = Field(index=True)
    amount: float
    expires_at: datetime


class ModelPace(Table, table=True):
    """When the rate limits next let a call go to an address."""

    address: str = Field(primary_key=True)
    free_at: datetime
