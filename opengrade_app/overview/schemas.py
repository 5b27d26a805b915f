import uuid
from datetime import datetime
from typing import Literal

from pydantic import Field

from opengrade_app.alerts.schemas import RuleView
from opengrade_app.comparison.schemas import Comparison, MetricComparison
from opengrade_app.datasets.schemas import DatasetView
from opengrade_app.experiments.browse_schemas import BoardRow
from opengrade_app.metrics_sets.schemas import MetricsSetView
from opengrade_app.monitoring.schemas import Monitoring, RateInterval, Zone
from opengrade_app.schemas import Input, Moment, View


class OverviewQuery(Input):
    since: Moment
    until: Moment | None = Field(default=None, description="By default, now")
    timezone: Zone = "UTC"


class LiveFigures(View):
    n_interactions: int
    n_failed: int = Field(description="With a FAIL score, their own or their source trace's")
    fail_rate: float | None
    fail_rate_ci: RateInterval | None
    mean_score: float | None = Field(description="Of the judges' scores only")


class LiveBucket(LiveFigures):
    start: datetime
    end: datetime


class FailedInteraction(View):
    id: uuid.UUID
    question: str = Field(description="Its beginning")
    source_trace_id: str | None
    created_at: datetime


class Live(LiveFigures):
    series: list[LiveBucket]
    attention: list[FailedInteraction] = Field(description="The newest failures")


class Offline(View):
    """As things stand now, whatever the window."""

    n_datasets: int
    datasets: list[DatasetView] = Field(description="The newest ten, each at its latest version")
    default_metrics_set: MetricsSetView | None
    n_experiments: int
    latest_experiment: BoardRow | None
    compare: Comparison | None = Field(description="The latest scored one against its baseline")
    regressions: list[MetricComparison]


class Overview(View):
    since: datetime
    until: datetime
    production: Monitoring
    live: Live
    offline: Offline
    firing_alerts: list[RuleView]
    warnings: list[Literal["compare_unavailable"]]
