import zoneinfo
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from opengrade_app.schemas import View
from opengrade_app.scores.schemas import Source
from opengrade_app.stats.proportions import wilson
from opengrade_app.traces.schemas import Facet, FilterValue, Period, Usage

BucketSize = Literal["1m", "5m", "15m", "1h", "6h", "1d", "1w"]


def _known_zone(name: str) -> str:
    try:
        zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("name a time zone such as UTC or Asia/Singapore") from None
    return name


Zone = Annotated[
    str,
    AfterValidator(_known_zone),
    Field(description="The zone whose hours and days the buckets follow"),
]


class Window(Period):
    """`until` is now unless given, and `since` 24 hours before it."""

    environment: FilterValue = None
    version: FilterValue = None


class MonitoringQuery(Window):
    timezone: Zone = "UTC"
    bucket: BucketSize | None = Field(default=None, description="By default it suits the window")


class Latency(View):
    """Percentiles of the traces' durations. Null without a finished trace."""

    p50_ms: float | None
    p90_ms: float | None
    p99_ms: float | None


class RateInterval(View):
    """Wilson's 95% interval."""

    low: float
    high: float

    @classmethod
    def of(cls, successes: int, n: int) -> Self | None:
        interval = wilson(successes, n)
        return interval and cls.model_validate(interval)


class ScoreFigures(View):
    n: int = Field(description="Scores given. ERROR and SKIPPED are counted beside them")
    n_passed: int
    n_failed: int
    n_error: int
    n_skipped: int
    mean: float | None
    pass_rate: float | None = Field(description="Of those that passed or failed")
    pass_rate_ci: RateInterval | None


class ScoreBucket(ScoreFigures):
    start: datetime
    end: datetime


class ScoreMetric(ScoreFigures):
    name: str
    source: Source


class ScoreOverTime(ScoreMetric):
    series: list[ScoreBucket] = Field(description="In the buckets of `traffic`")


class Health(Usage):
    n_traces: int
    n_errors: int
    error_rate: float | None
    error_rate_ci: RateInterval | None
    latency: Latency
    n_unpriced: int = Field(description="Traces with a model call whose cost is unknown")


class TrafficBucket(Health):
    start: datetime
    end: datetime


class Monitoring(Health):
    since: datetime
    until: datetime
    bucket_seconds: int = Field(description="A day on which the clocks change differs by an hour")
    traffic: list[TrafficBucket] = Field(description="Oldest first, with the empty ones")
    metrics: list[ScoreOverTime] = Field(description="By name; of very many, the most used")
    n_metrics: int
    n_needs_review: int = Field(
        description="Traces and interactions with a FAIL score or a judge's ERROR"
    )


class VersionHealth(Health):
    version: str
    first_seen: datetime
    last_seen: datetime
    metrics: list[ScoreMetric]


class VersionsHealth(View):
    since: datetime
    until: datetime
    versions: list[VersionHealth] = Field(description="The ten with the most traffic, most first")


class MonitoringFacets(View):
    environments: list[Facet]
    versions: list[Facet]
