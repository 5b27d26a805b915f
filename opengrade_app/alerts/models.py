import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlmodel import Field

# A row can be saved only once the tables that its keys name are known, also in the worker.
import opengrade_app.projects.models  # noqa: F401
from opengrade_app.db.tables import Record, VerbatimJson, now


class AlertRule(Record, table=True):
    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE", index=True)
    updated_at: datetime = Field(default_factory=now)
    name: str
    metric: str
    operator: str
    threshold: float
    condition: str
    window_minutes: int
    baseline_minutes: int | None = None
    min_samples: int
    score_name: str | None = None
    score_source: str | None = None
    environment: str | None = None
    version: str | None = None
    repeat_minutes: int | None = None
    enabled: bool
    webhook_format: str
    sealed_webhook_url: bytes | None = None
    webhook_host: str | None = None

    due_at: datetime = Field(index=True)
    state: str
    last_evaluated_at: datetime | None = None
    last_value: float | None = None
    last_observed: float | None = None
    last_baseline: float | None = None
    last_samples: int | None = None
    last_notified_at: datetime | None = None
    # Stays set through `no_data`, so that the recovery is still announced.
    firing_since: datetime | None = None
    # An anomaly rule's past windows, which change only when the next one ends.
    past_until: datetime | None = None
    past_values: list[float] | None = Field(default=None, sa_type=VerbatimJson)


class AlertEvent(Record, table=True):
    """One notification, and how its delivery went."""

    __table_args__ = (
        Index("ix_alert_events_project", "project_id", "created_at"),
        Index("ix_alert_events_rule", "rule_id", "created_at"),
    )

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    rule_id: uuid.UUID = Field(foreign_key="alert_rules.id", ondelete="CASCADE")
    rule_name: str
    event: str
    message: str
    value: float | None = None
    observed: float | None = None
    baseline: float | None = None
    threshold: float
    samples: int | None = None
    # As it was when the event happened, whatever becomes of the rule before a retry.
    payload: dict[str, Any] = Field(sa_type=VerbatimJson)
    delivery_status: str
    delivery_error: str | None = None
    attempts: int = 0
    next_attempt_at: datetime | None = None
