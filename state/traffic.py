"""Production traffic in a stretch of time, as a sentence, figures and charts."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from opengrade_app.db.engine import call
from opengrade_app.monitoring.schemas import Health, Monitoring, MonitoringQuery, Window
from opengrade_app.monitoring.service import get_monitoring
from opengrade_app.traces.schemas import Period
from state import figures, links
from state.address import Address
from state.parts import Option, Stat
from state.traffic_charts import ScoreCard, TrafficCharts, score_cards, traffic_charts

SHARED = ("range", "since", "until", "environment", "version")
"""The parameters that drive every view of production."""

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

    @property
    def phrase(self) -> str:
        return RANGES[self.key].phrase if self.key else "in this period"

    @property
    def is_open(self) -> bool:
        """Whether traces that start now belong to it."""
        return bool(self.key) or not self.period.until or self.period.until > datetime.now(UTC)

    def window(self, address: Address) -> Window:
        where = {name: address.get(name) for name in ("environment", "version")}
        return Window.model_validate(dict(self.period) | where)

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
    charts: TrafficCharts = field(default_factory=TrafficCharts)
    scores: list[ScoreCard] = field(default_factory=list)
    more_scores: Option = field(default_factory=Option)


async def read_traffic(
    project_id: uuid.UUID, stretch: Stretch, zone: str, list_at: Address
) -> Traffic:
    """Every figure links to its traces in the list at `list_at`."""
    query = MonitoringQuery(**dict(stretch.window(list_at)), timezone=known_zone(zone))
    totals = await call(get_monitoring, project_id, query)
    # No figure heeds the table's own filters, so its link must drop them.
    counted = list_at.only(*SHARED, "scores")
    scores, more_scores = score_cards(totals, counted)
    return Traffic(
        sentence=_sentence(totals, _where(query) + stretch.phrase),
        stats=_stats(totals, counted),
        charts=traffic_charts(totals, counted),
        scores=scores,
        more_scores=more_scores,
    )


def known_zone(name: str) -> str:
    try:
        return MonitoringQuery(timezone=name).timezone
    except ValidationError:
        return "UTC"


def _where(window: Window) -> str:
    version = f"of version {window.version} " if window.version else ""
    return version + (f"in {window.environment} " if window.environment else "")


def _sentence(health: Health, when: str) -> str:
    if not health.n_traces:
        return f"No traces {when}."
    traces = f"{figures.counted(health.n_traces, 'trace')} {when}"
    if not health.n_errors:
        return f"{traces}, with no errors."
    return f"{traces}, {health.n_errors:,} with an error ({figures.percent(health.error_rate)})."


def _stats(totals: Monitoring, list_at: Address) -> list[Stat]:
    def rows(**filters: object) -> str:
        return list_at.refined(filters) + links.TRACES

    latency, tokens = totals.latency, (totals.prompt_tokens, totals.completion_tokens)
    unpriced = f"No price for {figures.counted(totals.n_unpriced, 'trace')}"
    return [
        Stat(label="Traces", value=figures.count(totals.n_traces), href=rows()),
        Stat(
            label="Error rate",
            value=figures.percent(totals.error_rate),
            note=f"{totals.n_errors:,} of {totals.n_traces:,}",
            href=rows(status="error"),
        ),
        Stat(
            label="Median latency",
            value=figures.duration(latency.p50_ms),
            note=f"p90 {figures.duration(latency.p90_ms)} · p99 {figures.duration(latency.p99_ms)}",
            href=rows(),
        ),
        Stat(
            label="Tokens",
            value=figures.compact(totals.total_tokens),
            note="{} in · {} out".format(*map(figures.compact, tokens)) if any(tokens) else "",
            href=rows(),
        ),
        Stat(
            label="Cost",
            value=figures.cost(totals.cost_usd, totals.n_unpriced),
            note=unpriced if totals.n_unpriced else "",
            href=rows(),
        ),
        Stat(
            label="Needs review",
            value=figures.count(totals.n_needs_review),
            note="Traces and interactions",
            href=rows(needs_review=1),
        ),
    ]
