"""A comparison's further views. In each, the baseline is the first experiment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opengrade_app.comparison.schemas import CompareOptions, Comparison, MetricComparison
from opengrade_app.comparison.service import compare
from opengrade_app.comparison.wording import amount, sentence
from opengrade_app.datasets.service import get_dataset
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.verdict import Direction
from opengrade_app.experiments.distributions import shared_distributions
from opengrade_app.experiments.run_schemas import SummaryRow
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.experiments.summary import summarise
from opengrade_app.gate.usage import measure_usage
from state import figures, links
from state.address import Address
from state.charts import Dot, DotChart, Scale, round_up
from state.compared_items import slice_name
from state.diff import Diff, diff_of
from state.histograms import Histogram, histogram_of, tallest_share
from state.parts import Option
from state.results import headline, name_of
from state.verdicts import Figure, Line, Verdict, borderline, plot_rows

Titles = Sequence[str]


@dataclass(frozen=True, kw_only=True)
class SpreadRow:
    name: str
    note: str
    is_baseline: bool
    histogram: Histogram


@dataclass(frozen=True, kw_only=True)
class Spread:
    metric: str
    rows: list[SpreadRow]


@dataclass(frozen=True, kw_only=True)
class Slices:
    key: str = ""
    key_options: list[Option] = field(default_factory=list)
    plot: Verdict = field(default_factory=Verdict)
    problem: str = ""


@dataclass(frozen=True, kw_only=True)
class Logged:
    key: str
    baseline: str
    candidate: str
    difference: str


@dataclass(frozen=True, kw_only=True)
class Config:
    diff: Diff = field(default_factory=Diff)
    logged: list[Logged] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class UsageRow:
    mark: str
    name: str
    href: str
    quality: Figure
    latency: Figure
    cost: Figure


@dataclass(frozen=True, kw_only=True)
class Usage:
    charts: list[DotChart] = field(default_factory=list)
    rows: list[UsageRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def sensitivity(metric: MetricComparison) -> str:
    if not metric.min_detectable_delta:
        return ""
    change = "drop" if metric.direction == Direction.HIGHER else "rise"
    needs = "".join(
        f"; {amount(each.drop)} needs about {each.n_items:,} items"
        for each in metric.items_needed[:2]
    )
    return (
        f"On {metric.name}, this dataset's {metric.n_paired:,} paired items can detect a {change} "
        f"of {amount(metric.min_detectable_delta, digits=2)}{needs}."
    )


async def read_spreads(
    experiments: Sequence[ExperimentView], titles: Titles, home: str
) -> list[Spread]:
    found = await call(shared_distributions, [experiment.id for experiment in experiments])
    spreads = [{name_of(each): each for each in distributions} for distributions in found]
    scores = [await _scores(experiment) for experiment in experiments]

    def spread(metric: str) -> Spread:
        tallest = tallest_share([each[metric] for each in spreads if metric in each])
        rows = [
            SpreadRow(
                name=titles[index],
                note=" · ".join(_quality(scores[index].get(metric))),
                is_baseline=index == 0,
                histogram=histogram_of(each[metric], tallest, home, str(experiments[index].id)),
            )
            for index, each in enumerate(spreads)
            if metric in each
        ]
        return Spread(metric=metric, rows=rows)

    return [spread(metric) for metric in sorted({metric for each in spreads for metric in each})]


async def read_slices(
    address: Address,
    home: str,
    comparison: Comparison,
    metric: MetricComparison,
    keys: Sequence[str],
    query: Mapping[str, object],
) -> Slices:
    if not keys:
        return Slices(problem="The items have no metadata. A file's extra columns become that.")
    key, options = address.choice("by", *keys), [Option(label=key, value=key) for key in keys]
    wanted = CompareOptions(group_by=key, evaluator_ids=[metric.evaluator_id])
    try:
        sliced = await call(
            compare, comparison.experiment_id, comparison.baseline_experiment_id, wanted
        )
    except Invalid as refusal:
        return Slices(key=key, key_options=options, problem=str(refusal))
    lines = [
        Line(
            slice_name(group.value),
            each,
            {**query, "group_by": key, "group": group.value, "blank": group.value == "" or None},
            figures.counted(group.n_items, "item"),
        )
        for group in sliced.groups
        for each in group.metrics
        if each.name == metric.name
    ]
    sign = 1 if metric.direction == Direction.HIGHER else -1
    lines.sort(key=lambda line: sign * (line.metric.paired_delta or 0))
    caution = (
        "Each slice is tested on its own, so about one in twenty differs by chance. "
        "Read a slice as a lead to check."
    )
    notes = [caution, *borderline(lines)]
    return Slices(
        key=key, key_options=options, plot=Verdict(rows=plot_rows(lines, home), notes=notes)
    )


async def read_config(
    baseline: ExperimentView, candidate: ExperimentView, comparison: Comparison
) -> Config:
    async def described(experiment: ExperimentView) -> dict[str, Any]:
        dataset = await call(get_dataset, experiment.dataset_id)
        return {
            "params": experiment.params,
            "version": experiment.version,
            "dataset": f"{dataset.name} v{dataset.version}",
            "git": experiment.git.model_dump(exclude_none=True) if experiment.git else {},
        }

    return Config(
        diff=diff_of(await described(baseline), await described(candidate)),
        logged=[
            Logged(
                key=each.key,
                baseline=figures.score(each.baseline),
                candidate=figures.score(each.candidate),
                difference=figures.score(each.delta, signed=True),
            )
            for each in comparison.experiment_metrics
        ],
    )


async def read_usage(
    experiments: Sequence[ExperimentView], titles: Titles, home: str, metric: str
) -> Usage:
    rows, notes, qualities, latencies, costs = [], [], [], [], []
    for index, (experiment, title) in enumerate(zip(experiments, titles, strict=True)):
        score = (await _scores(experiment)).get(metric)
        latency, cost = await call(measure_usage, experiment)
        qualities.append(score and headline(score))
        latencies.append(latency.value)
        costs.append(cost.value)
        notes += [f"{title}: {sentence(each.problem)}" for each in (latency, cost) if each.problem]
        value, note = _quality(score)
        rows.append(
            UsageRow(
                mark=str(index or "B"),
                name=title,
                href=links.experiment(home, experiment.id),
                quality=Figure(value=value, note=note),
                latency=Figure(value=figures.duration(latency.value)),
                cost=Figure(value=figures.dollars(cost.value)),
            )
        )
    charts = (
        _against(f"{metric} against cost per request", rows, costs, qualities, figures.dollars),
        _against(f"{metric} against p95 latency", rows, latencies, qualities, figures.duration),
    )
    return Usage(charts=[chart for chart in charts if chart.dots], rows=rows, notes=notes)


def _against(
    title: str,
    rows: Sequence[UsageRow],
    spent: Sequence[float | None],
    qualities: Sequence[float | None],
    word: Callable[[float], str],
) -> DotChart:
    points = [
        (row, x, y)
        for row, x, y in zip(rows, spent, qualities, strict=True)
        if x is not None and y is not None
    ]
    if not points:
        return DotChart()
    across = Scale(0, round_up(1.1 * max(x for _row, x, _y in points)))
    up = Scale.of_scores([y for _row, _x, y in points])
    dots = [
        Dot(
            x=across.place(x),
            y=up.place(y),
            label=row.mark,
            caption=f"{row.name}: {row.quality.value} at {word(x)}",
            href=row.href,
            is_baseline=row is rows[0],
        )
        for row, x, y in points
    ]
    return DotChart(title=title, dots=dots, x_ticks=across.ticks(word), y_ticks=up.ticks())


async def _scores(experiment: ExperimentView) -> dict[str, SummaryRow]:
    return {name_of(score): score for score in (await call(summarise, experiment.id)).evaluators}


def _quality(score: SummaryRow | None) -> tuple[str, str]:
    return figures.score(score and headline(score)), f"n = {score.n_scored if score else 0:,}"
