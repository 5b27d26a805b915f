"""Production traffic in a stretch of time, as a sentence, figures and charts."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from opengrade_app.monitoring.schemas import Health, Monitoring, MonitoringQuery, TrafficBucket
from opengrade_app.monitoring.service import get_monitoring
from opengrade_app.traces.schemas import Period, Usage
from state import charts, figures
from state.address import Address
from state.calls import call
from state.charts import Bar, BarChart
from state.parts import Stat

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Range:
    label: str
    phrase: str
    length: timedelta | None


RANGES = {
    "1h": Range("1 hour", "in the last hour", timedelta(hours=1)),
    "24h": Range("24 hours", "in the last 24 hours", _DAY),
    "7d": Range("7 days", "in the last 7 days", 7 * _DAY),
    "30d": Range("30 days", "in the last 30 days", 30 * _DAY),
    "all": Range("All", "in all", None),
}


@dataclass(frozen=True, kw_only=True)
class Stretch:
    """The time that a page looks at. `key` is one of `RANGES`, or empty for exact bounds."""

    key: str
    period: Period

    @classmethod
    def of(cls, address: Address, first_trace: datetime, last_trace: datetime) -> "Stretch":
        if address.get("since"):
            bounds = {name: address.get(name) or None for name in ("since", "until")}
            return cls(key="", period=Period.model_validate(bounds))
        now = datetime.now(UTC)
        starts = {key: now - r.length if r.length else first_trace for key, r in RANGES.items()}
        # By default the shortest that shows something, so a quiet project is no empty page.
        default = next(key for key in ("24h", "7d", "30d", "all") if starts[key] <= last_trace)
        key = address.choice("range", default, *RANGES)
        # A sender's clock may run ahead of ours. Only "all" follows it, however far that is.
        until = now if RANGES[key].length else max(now, last_trace + timedelta(seconds=1))
        return cls(key=key, period=Period(since=starts[key], until=until))


@dataclass(frozen=True, kw_only=True)
class Traffic:
    sentence: str = ""
    stats: list[Stat] = field(default_factory=list)
    volume: BarChart = field(default_factory=BarChart)
    latency: BarChart = field(default_factory=BarChart)


async def read_traffic(
    project_id: uuid.UUID, stretch: Stretch, zone: str, list_at: Address
) -> Traffic:
    """Every figure links to its traces in the list at `list_at`."""
    try:
        query = MonitoringQuery(**dict(stretch.period), timezone=zone)
    except ValidationError:
        query = MonitoringQuery(**dict(stretch.period))
    totals = await call(get_monitoring, project_id, query)
    most = charts.round_up(max(bucket.n_traces for bucket in totals.traffic))
    slowest = charts.round_up(max(bucket.latency.p90_ms or 0 for bucket in totals.traffic))
    return Traffic(
        sentence=_sentence(totals, RANGES[stretch.key].phrase if stretch.key else "in this period"),
        stats=_stats(totals, list_at),
        volume=_chart(totals, list_at, most, f"{most:,.10g}", _volume),
        latency=_chart(totals, list_at, slowest, figures.duration(slowest), _latency),
    )


def cost(usage: Usage, n_unpriced: int) -> str:
    """A model with no known price never reads as free."""
    if usage.cost_usd is None:
        return "unpriced" if n_unpriced else figures.UNKNOWN
    return f"{'≥ ' if n_unpriced else ''}{figures.dollars(usage.cost_usd)}"


def _sentence(health: Health, when: str) -> str:
    if not health.n_traces:
        return f"No traces {when}."
    traces = f"{figures.counted(health.n_traces, 'trace')} {when}"
    if not health.n_errors:
        return f"{traces}, with no errors."
    return f"{traces}, {health.n_errors:,} with an error ({figures.percent(health.error_rate)})."


def _stats(health: Health, list_at: Address) -> list[Stat]:
    latency, tokens = health.latency, (health.prompt_tokens, health.completion_tokens)
    return [
        Stat(
            label="Traces",
            value=figures.count(health.n_traces),
            href=list_at.refined({"status": None, "search": None}),
        ),
        Stat(
            label="Error rate",
            value=figures.percent(health.error_rate),
            note=f"{health.n_errors:,} of {health.n_traces:,}",
            href=list_at.refined({"status": "error", "search": None}),
        ),
        Stat(
            label="Median latency",
            value=figures.duration(latency.p50_ms),
            note=f"p90 {figures.duration(latency.p90_ms)} · p99 {figures.duration(latency.p99_ms)}",
        ),
        Stat(
            label="Tokens",
            value=figures.compact(health.total_tokens),
            note="{} in · {} out".format(*map(figures.compact, tokens)) if any(tokens) else "",
        ),
        Stat(
            label="Cost",
            value=cost(health, health.n_unpriced),
            note=f"No price for {figures.counted(health.n_unpriced, 'trace')}"
            if health.n_unpriced
            else "",
        ),
    ]


Reading = tuple[float | None, float | None, str]


def _volume(bucket: TrafficBucket) -> Reading:
    caption = f"{figures.counted(bucket.n_traces, 'trace')}, {bucket.n_errors:,} with an error"
    return bucket.n_traces, bucket.n_errors, caption


def _latency(bucket: TrafficBucket) -> Reading:
    median, slow = bucket.latency.p50_ms, bucket.latency.p90_ms
    caption = f"median {figures.duration(median)}, p90 {figures.duration(slow)}"
    return slow, median, f"{caption} (n = {bucket.n_traces:,})" if bucket.n_traces else "No traces"


def _chart(
    totals: Monitoring,
    list_at: Address,
    top: float,
    top_label: str,
    read: Callable[[TrafficBucket], Reading],
) -> BarChart:
    def bar(bucket: TrafficBucket) -> Bar:
        whole, part, caption = read(bucket)
        # The outer buckets reach past the period, and their links must lead to what they count.
        since, until = max(bucket.start, totals.since), min(bucket.end, totals.until)
        return Bar(
            start=bucket.start.isoformat(),
            height=charts.share(whole, top),
            part=charts.share(part, top),
            caption=caption,
            href=list_at.refined(
                {"range": None, "since": since.isoformat(), "until": until.isoformat()}
            ),
        )

    bars = list(map(bar, totals.traffic))
    return BarChart(
        bars=bars,
        top=top_label if totals.n_traces else "",
        ticks=charts.ends_and_middle(
            [*(bar.start for bar in bars), totals.traffic[-1].end.isoformat()]
        ),
        precision="day" if totals.bucket_seconds >= _DAY.total_seconds() else "minute",
    )
