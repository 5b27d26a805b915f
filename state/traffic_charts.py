"""Production's figures and scores over time. Each bar links to its stretch."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from opengrade_app.monitoring.schemas import Monitoring, ScoreFigures, ScoreOverTime, TrafficBucket
from state import charts, figures, links
from state.address import Address
from state.charts import Bar, BarChart
from state.parts import Option
from state.scores_panel import SOURCES

_FIRST_SCORES = 6
# A bar's height, the part drawn inside it, and its caption.
Reading = tuple[float | None, float | None, str]


@dataclass(frozen=True, kw_only=True)
class TrafficCharts:
    volume: BarChart = field(default_factory=BarChart)
    latency: BarChart = field(default_factory=BarChart)
    tokens: BarChart = field(default_factory=BarChart)
    cost: BarChart = field(default_factory=BarChart)


@dataclass(frozen=True, kw_only=True)
class ScoreCard:
    name: str
    source: str
    value: str
    unit: str
    detail: str
    failed: Option
    chart: BarChart


def traffic_charts(totals: Monitoring, list_at: Address) -> TrafficCharts:
    def chart(
        read: Callable[[TrafficBucket], Reading], word: Callable[[float], str], nothing: str
    ) -> BarChart:
        readings = list(map(read, totals.traffic))
        most = max(whole or 0 for whole, _part, _caption in readings)
        top = charts.round_up(most)
        label, note = (word(top), "") if most else ("", nothing)
        return _chart(totals, list_at, readings, top=top, label=label, note=note)

    return TrafficCharts(
        volume=chart(_volume, lambda top: f"{top:,.10g}", "No traces"),
        latency=chart(_latency, figures.duration, "No finished traces"),
        tokens=chart(_tokens, lambda top: figures.compact(round(top)), "No tokens reported"),
        cost=chart(
            _cost,
            figures.dollars,
            "Unpriced: no price for these models" if totals.n_unpriced else "No cost reported",
        ),
    )


def score_cards(totals: Monitoring, list_at: Address) -> tuple[list[ScoreCard], Option]:
    """The most used first, and a link to any that are held back."""
    given = (metric for metric in totals.metrics if metric.n or metric.n_error)
    ranked = sorted(given, key=lambda metric: -metric.n)
    shown = ranked if list_at.get("scores") else ranked[:_FIRST_SCORES]
    more = Option(label=f"Show all {len(ranked)}", value=list_at.changed({"scores": "all"}))
    cards = [_card(totals, list_at, metric) for metric in shown]
    return cards, more if len(shown) < len(ranked) else Option()


def _volume(bucket: TrafficBucket) -> Reading:
    caption = f"{figures.counted(bucket.n_traces, 'trace')}, {bucket.n_errors:,} with an error"
    return bucket.n_traces, bucket.n_errors, caption


def _latency(bucket: TrafficBucket) -> Reading:
    latency = bucket.latency
    caption = "median {}, p90 {}, p99 {}".format(*map(figures.duration, dict(latency).values()))
    return latency.p90_ms, latency.p50_ms, _of_traces(caption, bucket)


def _tokens(bucket: TrafficBucket) -> Reading:
    total, output = bucket.total_tokens, bucket.completion_tokens
    caption = f"{figures.compact(total)} tokens, {figures.compact(output)} of them output"
    return total, output, _of_traces(caption if total else "No tokens reported", bucket)


def _cost(bucket: TrafficBucket) -> Reading:
    caption = figures.cost(bucket.cost_usd, bucket.n_unpriced)
    return bucket.cost_usd, None, _of_traces(caption, bucket)


def _of_traces(caption: str, bucket: TrafficBucket) -> str:
    return f"{caption} (n = {bucket.n_traces:,})" if bucket.n_traces else "No traces"


def _card(totals: Monitoring, list_at: Address, metric: ScoreOverTime) -> ScoreCard:
    """It draws the mean, or failing that the pass rate, or failing that the number of scores."""
    bottom = 0
    if metric.mean is not None:
        values, value, unit = [each.mean for each in metric.series], metric.mean, "mean"
        known = [each for each in values if each is not None]
        bottom = -charts.round_up(-min(known)) if min(known) < 0 else 0
        top = charts.round_up(max(known)) if max(known) > 1 else 1
        shown, label = figures.score(value), f"{bottom:,.10g} to {top:,.10g}".replace("-", "−")
    elif metric.pass_rate is not None:
        values, top, unit = [each.pass_rate for each in metric.series], 1, "pass"
        shown, label = figures.percent(metric.pass_rate), "100%"
    else:
        values, unit = [each.n or None for each in metric.series], "scored"
        top = charts.round_up(max(each.n for each in metric.series))
        shown, label = figures.count(metric.n), f"{top:,.10g}"
    # The lowest score is drawn as a sliver, so that it differs from no score.
    heights = (None if each is None else max(each - bottom, (top - bottom) / 50) for each in values)
    readings = zip(heights, metric.series, strict=True)
    failed = list_at.refined({"failed_score": metric.name, "score_source": metric.source})
    return ScoreCard(
        name=metric.name,
        source=SOURCES[metric.source],
        value=shown,
        unit=f"{unit} · n = {metric.n:,}" if unit != "scored" else unit,
        detail=_detail(metric),
        failed=Option(label=f"{metric.n_failed:,} failed", value=failed + links.TRACES)
        if metric.n_failed
        else Option(),
        chart=_chart(
            totals,
            list_at,
            ((height, None, _caption(bucket)) for height, bucket in readings),
            top=top - bottom,
            label=label if metric.n else "",
            note="" if metric.n else "No scores",
        ),
    )


def _detail(score: ScoreFigures) -> str:
    parts = []
    if interval := score.pass_rate_ci:
        rate = f"{figures.percent(score.pass_rate)} of {score.n_passed + score.n_failed:,} pass"
        parts.append(f"{rate} (95% CI {figures.percent_range(interval.low, interval.high)})")
    if score.n_error:
        parts.append(figures.counted(score.n_error, "grader error"))
    if score.n_skipped:
        parts.append(f"{score.n_skipped:,} skipped")
    return " · ".join(parts)


def _caption(score: ScoreFigures) -> str:
    parts = [
        score.mean is not None and f"mean {figures.score(score.mean)}",
        score.pass_rate is not None and f"{figures.percent(score.pass_rate)} pass",
        f"n = {score.n:,}",
    ]
    return ", ".join(part for part in parts if part) if score.n else "No scores"


def _chart(
    totals: Monitoring,
    list_at: Address,
    readings: Iterable[Reading],
    *,
    top: float,
    label: str,
    note: str = "",
) -> BarChart:
    def bar(bucket: TrafficBucket, reading: Reading) -> Bar:
        whole, part, caption = reading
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

    edges = [*(bucket.start for bucket in totals.traffic), totals.traffic[-1].end]
    return BarChart(
        bars=[] if note else list(map(bar, totals.traffic, readings)),
        top=label,
        ticks=charts.ends_and_middle([edge.isoformat() for edge in edges]),
        precision="day" if timedelta(seconds=totals.bucket_seconds).days else "minute",
        note=note,
    )
