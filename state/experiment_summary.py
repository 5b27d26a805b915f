"""One experiment's totals and runs, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from opengrade_app.comparison.wording import listing
from opengrade_app.evaluators.verdict import Direction
from opengrade_app.experiments.browse_schemas import Distribution
from opengrade_app.experiments.judging import Estimate
from opengrade_app.experiments.run_schemas import UNDER_WAY, RunStatus, RunView, SummaryRow
from opengrade_app.experiments.runs import current_runs
from opengrade_app.experiments.summary import stale_evaluators
from state import figures, links
from state.histograms import Histogram, histogram_of, tallest_share
from state.parts import Badge, Fact
from state.results import headline, name_of

_RUNS_SHOWN = 50
_FINISHED = Badge(label="Current")
_RUN_STATUSES = {
    RunStatus.PENDING: Badge(label="Waiting", tone="busy"),
    RunStatus.RUNNING: Badge(label="Scoring", tone="busy"),
    RunStatus.CANCELLED: Badge(label="Cancelled", tone="warning"),
    RunStatus.ABORTED: Badge(label="Stopped", tone="bad"),
}


@dataclass(frozen=True, kw_only=True)
class Count:
    label: str
    href: str
    is_warning: bool


@dataclass(frozen=True, kw_only=True)
class MetricCard:
    name: str
    href: str
    value: str
    note: str
    counts: list[Count]
    histogram: Histogram


@dataclass(frozen=True, kw_only=True)
class RunRow:
    evaluator: str
    href: str
    model: str
    status: Badge
    percent_done: int
    done: str
    spend: str
    created_at: str


def lead_sentence(scores: Sequence[SummaryRow], n_items: int, *, is_scoring: bool) -> str:
    items = figures.counted(n_items, "item")
    if not scores:
        return f"Scoring {items}." if is_scoring else f"Its {items} have no current scores."
    rated = [score for score in scores if score.pass_rate is not None]
    if not rated:
        return f"No metric gave a pass or a fail to any of its {items}."
    weakest = min(rated, key=lambda score: score.pass_rate or 0)
    passing = f"{figures.percent(weakest.pass_rate)} of {weakest.n_scored:,} scored items pass"
    if len(rated) == 1:
        sentence = f"{passing} {name_of(weakest)}."
    elif weakest.pass_rate == 1:
        sentence = f"Every scored item passes all {len(rated)} metrics."
    else:
        sentence = f"The weakest of {len(rated)} metrics is {name_of(weakest)}, where {passing}."
    if broken := [name_of(score) for score in scores if score.n_error]:
        sentence += f" The grader failed on some items of {listing(broken)}."
    return sentence


def warnings_of(runs: Sequence[RunView]) -> list[str]:
    latest = {run.evaluator_name: run for run in runs}
    under_way = [run for run in runs if run.status in UNDER_WAY]
    warnings = []
    if stale := [name for name in stale_evaluators(runs) if latest[name].status not in UNDER_WAY]:
        warnings.append(
            f"The outputs changed after {listing(stale)} scored them, so those scores no longer "
            "count. Score it again."
        )
    warnings += [
        f"{name} stopped before the end. {run.error or ''}"
        for name, run in latest.items()
        if run.status == RunStatus.ABORTED
    ]
    return warnings + [
        f"{run.evaluator_name}: {detail['message']}"
        for run in (*current_runs(runs), *under_way)
        for detail in run.metadata.get("warning_detail", {}).values()
    ]


def metric_card(
    score: SummaryRow, distribution: Distribution, home: str, experiment_id: str
) -> MetricCard:
    def items(show: str = "") -> str:
        return f"{links.experiment(home, experiment_id, metric=name_of(score), show=show)}#items"

    counts = [
        Count(label=label, href=items(show), is_warning=show != "SKIPPED")
        for n, label, show in (
            (score.n_error, figures.counted(score.n_error, "error"), "ERROR"),
            (score.n_flaky, f"{score.n_flaky:,} flaky", "flaky"),
            (score.n_skipped, f"{score.n_skipped:,} skipped", "SKIPPED"),
        )
        if n
    ]
    notes = [
        score.pass_rate is not None and f"{figures.percent(score.pass_rate)} pass",
        f"n = {score.n_scored:,}",
        score.direction == Direction.LOWER and "lower is better",
    ]
    return MetricCard(
        name=name_of(score),
        href=items(),
        value=figures.score(headline(score)),
        note=" · ".join(note for note in notes if note),
        counts=counts,
        histogram=histogram_of(distribution, tallest_share([distribution]), home, experiment_id),
    )


def run_rows(runs: Sequence[RunView], home: str) -> list[RunRow]:
    """Newest first."""
    current = {run.id for run in current_runs(runs)}

    def status(run: RunView) -> Badge:
        if run.id in current:
            return _FINISHED
        past = Badge(label="Stale", tone="warning") if run.stale else Badge(label="Replaced")
        return _RUN_STATUSES.get(run.status, past)

    return [
        RunRow(
            evaluator=f"{run.evaluator_name} v{run.evaluator_version}",
            href=links.evaluator(home, run.evaluator_id),
            model=run.metadata.get("model") or "",
            status=status(run),
            percent_done=100 * run.n_done // max(run.n_items, 1),
            done=f"{run.n_done:,} of {run.n_items:,}",
            spend=_spend(run),
            created_at=run.created_at.isoformat(),
        )
        for run in reversed(runs[-_RUNS_SHOWN:])
    ]


def expected_costs(estimates: Sequence[Estimate]) -> list[Fact]:
    """For each judge, and for all of them together. Code checks have no line."""
    paid = [estimate for estimate in estimates if estimate.model]
    costs = [
        Fact(
            label=f"{each.evaluator_name}: {figures.counted(each.expected_calls, 'call')} to "
            f"{each.model}, about {figures.compact(each.expected_tokens)} tokens",
            value=_price(each.expected_cost_usd),
        )
        for each in paid
    ]
    prices = [each.expected_cost_usd for each in paid if each.expected_cost_usd is not None]
    if len(paid) > 1:
        total = sum(prices) if len(prices) == len(paid) else None
        costs.append(Fact(label="In all", value=_price(total)))
    return costs + [
        Fact(label=f"{each.evaluator_name} would skip every item. {each.problem}", value="free")
        for each in estimates
        if each.problem
    ]


def _price(cost: float | None) -> str:
    return "price unknown" if cost is None else f"about {figures.dollars(cost)}"


def _spend(run: RunView) -> str:
    about = run.metadata
    if "model" not in about:
        return figures.UNKNOWN
    spent, expected = about.get("cost_usd", 0), about.get("expected_cost_usd")
    if spent is None or expected is None:
        tokens = about.get("input_tokens", 0) + about.get("output_tokens", 0)
        return f"{figures.compact(tokens)} tokens, price unknown"
    outlook = f" of {_price(expected)}" if run.status in UNDER_WAY else ""
    return f"{figures.dollars(spent)}{outlook}"
