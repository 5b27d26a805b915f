"""Versions in production, side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import reflex as rx

from opengrade_app.db.engine import call
from opengrade_app.monitoring.differences import Rate, RateComparison, compare_versions
from opengrade_app.monitoring.schemas import VersionHealth
from opengrade_app.monitoring.service import get_versions
from state import charts, figures, links
from state.address import Address
from state.charts import Interval
from state.frame import FrameState, PageState
from state.parts import Badge, Option
from state.production_tabs import read_stretch
from state.scores_panel import SOURCES
from state.traffic import SHARED

_VERDICTS: Mapping[str, Badge] = {
    "baseline": Badge(label="Baseline"),
    "better": Badge(label="Better", tone="good"),
    "worse": Badge(label="Worse", tone="bad"),
    "unclear": Badge(label="No clear difference"),
    "too_few": Badge(label="Too few to compare"),
}


@dataclass(frozen=True, kw_only=True)
class VersionRow:
    name: str
    href: str
    first_seen: str
    last_seen: str
    cells: list[str]


@dataclass(frozen=True, kw_only=True)
class RateRow:
    version: str
    href: str
    rate: str
    counts: str
    bounds: str
    interval: Interval
    mean: str
    difference: str
    difference_bounds: str
    verdict: Badge


@dataclass(frozen=True, kw_only=True)
class RateTable:
    title: str
    rows: list[RateRow]


class VersionsState(PageState, FrameState):
    sentence: rx.Field[str] = rx.field("")
    rows: rx.Field[list[VersionRow]] = rx.field(default_factory=list)
    baselines: rx.Field[list[Option]] = rx.field(default_factory=list)
    baseline: rx.Field[str] = rx.field("")
    rates: rx.Field[list[RateTable]] = rx.field(default_factory=list)

    async def _show(self, address: Address) -> None:
        if not (stretch := await read_stretch(self, address)):
            return
        window = stretch.window(address).model_copy(update={"version": None})
        found = await call(get_versions, self._project_id, window)
        versions = sorted(found.versions, key=lambda each: each.first_seen, reverse=True)
        names = [each.version for each in versions]
        list_at = replace(address.only(*SHARED), path=links.production(self.project.href))
        self.rows = [_row(list_at, each) for each in versions]
        self.baselines = [Option(label=name, value=name) for name in names]
        # By default, the version before the newest.
        self.baseline = address.choice("baseline", *names[1:], *names) if names else ""
        comparisons = compare_versions(versions, self.baseline)
        self.rates = [_table(list_at, each) for each in comparisons]
        self.sentence = _sentence(names, self.baseline, comparisons, stretch.phrase)


def _sentence(
    names: Sequence[str], baseline: str, comparisons: Sequence[RateComparison], when: str
) -> str:
    newest = next((name for name in names if name != baseline), None)
    if not newest:
        return f"Only {baseline} ran {when}." if names else f"No trace names a version {when}."

    def judged(verdict: str) -> str:
        return ", ".join(
            each.score or "errors"
            for each in comparisons
            for rate in each.rates
            if (rate.version, rate.verdict) == (newest, verdict)
        )

    clear = [f"{verdict} on {on}" for verdict in ("worse", "better") if (on := judged(verdict))]
    if clear:
        return f"Against {baseline}, {newest} is {' and '.join(clear)} {when}."
    if not judged("unclear"):
        return f"There are too few traces {when} to compare {newest} with {baseline}."
    return f"{newest} shows no clear difference from {baseline} in errors or pass rates {when}."


def _row(list_at: Address, version: VersionHealth) -> VersionRow:
    tokens, cost, n = version.total_tokens, version.cost_usd, version.n_traces
    return VersionRow(
        name=version.version,
        href=list_at.refined({"version": version.version}),
        first_seen=version.first_seen.isoformat(),
        last_seen=version.last_seen.isoformat(),
        cells=[
            figures.count(n),
            *map(figures.duration, dict(version.latency).values()),
            figures.compact(tokens and round(tokens / n)),
            figures.cost(cost and cost / n, version.n_unpriced),
        ],
    )


def _table(list_at: Address, comparison: RateComparison) -> RateTable:
    score, source = comparison.score, comparison.source
    failures = {"failed_score": score, "score_source": source} if score else {"status": "error"}
    intervals = [rate.interval for rate in comparison.rates if rate.interval]
    left = min((each.low for each in intervals), default=0)
    width = max((each.high for each in intervals), default=1) - left

    def row(rate: Rate) -> RateRow:
        bounds, difference = rate.interval, rate.difference_interval
        marks = (bounds.low, rate.count / rate.n, bounds.high) if bounds else (left,) * 3
        low, point, high = (charts.share(mark - left, width) for mark in marks)
        return RateRow(
            version=rate.version,
            href=list_at.refined({"version": rate.version, **failures}) + links.TRACES,
            rate=figures.percent(rate.count / rate.n if rate.n else None),
            counts=f"{rate.count:,} of {rate.n:,}" if rate.n else "",
            bounds=figures.percent_range(bounds.low, bounds.high) if bounds else "",
            interval=Interval(low=low, point=point, high=high),
            mean="" if rate.mean is None else f"mean {figures.score(rate.mean)}",
            difference="" if rate.difference is None else f"{_points(rate.difference)} points",
            difference_bounds=f"{_points(difference.low)} to {_points(difference.high)}"
            if difference
            else "",
            verdict=_VERDICTS[rate.verdict],
        )

    title = f"Pass rate of {score} ({SOURCES[source].lower()})" if source else "Error rate"
    return RateTable(title=title, rows=list(map(row, comparison.rates)))


def _points(share: float) -> str:
    digits = "+.1f" if abs(share) >= 0.001 else "+.1g"
    return f"{100 * share:{digits}}".replace("-", "−") if share else "0"
