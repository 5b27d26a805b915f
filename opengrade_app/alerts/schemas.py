import uuid
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, SecretStr

from opengrade_app import limits
from opengrade_app.schemas import Input, Name, View
from opengrade_app.scores.schemas import ScoreValue, Source
from opengrade_app.traces.schemas import FilterValue

Operator = Literal["gt", "lt", "abs"]
Condition = Literal["threshold", "change", "anomaly"]
WebhookFormat = Literal["json", "slack"]
_WindowMinutes = Annotated[int, Field(ge=5, le=limits.ALERT_WINDOW_MINUTES)]
_Minutes = Annotated[int, Field(ge=1, le=limits.ALERT_BASELINE_MINUTES)]
_Samples = Annotated[int, Field(ge=0, lt=2**31)]
_Url = Annotated[SecretStr, Field(max_length=limits.NOTE_CHARACTERS)]


class AlertMetric(StrEnum):
    ERROR_RATE = "error_rate"
    LATENCY_P50 = "latency_p50_ms"
    LATENCY_P90 = "latency_p90_ms"
    LATENCY_P99 = "latency_p99_ms"
    TRAFFIC = "traffic"
    COST = "cost_usd"
    TOKENS = "total_tokens"
    NEEDS_REVIEW = "needs_review"
    SCORE_MEAN = "score_mean"
    SCORE_FAIL_RATE = "score_fail_rate"
    JUDGE_ERROR_RATE = "judge_error_rate"


class State(StrEnum):
    OK = "ok"
    FIRING = "firing"
    NO_DATA = "no_data"


class EventKind(StrEnum):
    FIRING = "firing"
    RESOLVED = "resolved"
    TEST = "test"


class Delivery(StrEnum):
    PENDING = "pending"
    SENT = "sent"
    FAILED = "failed"
    # There was no webhook to call.
    SKIPPED = "skipped"


class RuleCreate(Input):
    name: Name
    metric: AlertMetric
    operator: Operator = "gt"
    threshold: ScoreValue = Field(description="Rates are 0 to 1; a change of -0.2 is a 20% drop")
    condition: Condition = "threshold"
    window_minutes: _WindowMinutes = 60
    baseline_minutes: _Minutes | None = Field(
        default=None, description="By default one window for a change, and 24 for an anomaly"
    )
    min_samples: _Samples | None = Field(
        default=None, description="By default 10 for rates, percentiles and scores, else 0"
    )
    score_name: Name | None = None
    score_source: Source | None = None
    environment: FilterValue = None
    version: FilterValue = None
    webhook_url: _Url | None = Field(default=None, description="Sealed, and never returned")
    webhook_format: WebhookFormat = "json"
    repeat_minutes: _Minutes | None = None
    enabled: bool = True


class RuleChange(Input):
    """A field that is left out stays as it is. Null clears an optional one."""

    name: Name | None = None
    metric: AlertMetric | None = None
    operator: Operator | None = None
    threshold: ScoreValue | None = None
    condition: Condition | None = None
    window_minutes: _WindowMinutes | None = None
    baseline_minutes: _Minutes | None = None
    min_samples: _Samples | None = None
    score_name: Name | None = None
    score_source: Source | None = None
    environment: FilterValue = None
    version: FilterValue = None
    webhook_url: _Url | None = None
    webhook_format: WebhookFormat | None = None
    repeat_minutes: _Minutes | None = None
    enabled: bool | None = None


class Watch(View):
    """What a rule watches for. Changing any of it resets the rule's state."""

    metric: AlertMetric
    operator: Operator
    threshold: float
    condition: Condition
    window_minutes: int
    baseline_minutes: int | None
    min_samples: int
    score_name: str | None
    score_source: Source | None
    environment: str | None
    version: str | None


class RuleView(Watch):
    id: uuid.UUID
    project_id: uuid.UUID
    name: str
    description: str = Field(description="The condition in words")
    enabled: bool
    repeat_minutes: int | None
    webhook_format: WebhookFormat
    webhook_host: str | None = Field(description="Of the rule's own webhook, if it has one")
    notifies: bool = Field(description="The rule or the server has a webhook")
    state: State
    firing_since: datetime | None
    last_evaluated_at: datetime | None
    last_value: float | None = Field(
        description="The metric, its relative change or its z-score. Null for a move from zero"
    )
    last_observed: float | None
    last_baseline: float | None
    last_samples: int | None
    last_notified_at: datetime | None
    created_at: datetime
    updated_at: datetime


class EventListing(Input):
    rule_id: uuid.UUID | None = None
    limit: int = Field(default=50, ge=1, le=limits.PAGE_ROWS)
    offset: int = Field(default=0, ge=0, le=2**31)


class EventView(View):
    id: uuid.UUID
    rule_id: uuid.UUID
    rule_name: str
    event: EventKind
    message: str
    value: float | None
    observed: float | None
    baseline: float | None
    threshold: float
    samples: int | None
    delivery_status: Delivery
    delivery_error: str | None
    attempts: int
    next_attempt_at: datetime | None = Field(description="Set while a failed delivery is retried")
    created_at: datetime


class Finding(View):
    """What one look at a rule's numbers showed."""

    state: State
    value: float | None = None
    observed: float | None = None
    baseline: float | None = None
    samples: int


class Evaluation(Finding):
    rule_id: uuid.UUID
    name: str
    event: EventView | None = Field(description="The notification that this caused")
