from datetime import datetime

from pydantic import Field

from opengrade_app import limits
from opengrade_app.schemas import Input, View


class RetentionChange(Input):
    retention_days: int | None = Field(
        ge=1, le=limits.RETENTION_DAYS, strict=True, description="Null for the server's setting"
    )


class PurgeOptions(Input):
    dry_run: bool = False


class Counts(View):
    traces: int = 0
    spans: int = 0
    live_interactions: int = 0
    scores: int = 0
    judgments: int = 0
    alert_events: int = 0


class Purge(View):
    dry_run: bool
    retention_days: int | None = Field(description="Null if everything is kept for ever")
    cutoff: datetime | None = Field(description="What is older than this goes")
    deleted: Counts = Field(description="In a dry run, what would be")


class Retention(View):
    retention_days: int | None = Field(description="The project's own setting")
    default_days: int | None = Field(description="The server's RETENTION_DAYS")
    effective_days: int | None = Field(description="Null if everything is kept for ever")
    cutoff: datetime | None
    next_purge_at: datetime | None
    would_delete: Counts
