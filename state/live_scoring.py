"""What scores production traffic, the choice of traces for model judges, and what they cost."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import reflex as rx
from pydantic import Field

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.judges.spend import EvaluatorSpend, Period, Spend
from opengrade_app.live.schemas import LiveSettingsChange
from opengrade_app.live.settings import change_settings
from opengrade_app.live.status import LiveStatus, RunningEvaluator, live_status, project_stats
from opengrade_app.schemas import Input
from state import figures, links
from state.address import Address
from state.frame import FrameState, PageState, read_form
from state.parts import Choice, Stat, choices
from state.traffic import RANGES

SAMPLING = "sampling"
_PERIODS = ("24h", "7d", "30d", "all")


class _Sampling(Input):
    judge_traces: bool = False
    percent_of_traces: float = Field(ge=0, le=100)


@dataclass(frozen=True, kw_only=True)
class EvaluatorRow:
    name: str
    href: str
    method: str
    origin: str
    reach: str


@dataclass(frozen=True, kw_only=True)
class SpendRow:
    name: str
    models: str
    calls: str
    cached: str
    errors: str
    tokens: str
    latency: str
    cost: str


class LiveScoringState(PageState, FrameState):
    sentence: rx.Field[str] = rx.field("")
    model_problem: rx.Field[str] = rx.field("")
    judge_traces: rx.Field[bool] = rx.field(False)
    percent: rx.Field[str] = rx.field("")
    stats: rx.Field[list[Stat]] = rx.field(default_factory=list)
    evaluators: rx.Field[list[EvaluatorRow]] = rx.field(default_factory=list)
    ranges: rx.Field[list[Choice]] = rx.field(default_factory=list)
    spend: rx.Field[list[SpendRow]] = rx.field(default_factory=list)

    @rx.event
    @requires(Scope.WRITE)
    async def save(self, form: dict[str, Any]) -> None:
        with self._attempt(SAMPLING):
            chosen = read_form(_Sampling, form)
            change = LiveSettingsChange(
                judge_traces=chosen.judge_traces, sample_rate=chosen.percent_of_traces / 100
            )
            await call(change_settings, self._project_id, change)
            await self._show(Address.of(self.router))

    async def _show(self, address: Address) -> None:
        status = await call(live_status, self._project_id)
        self.sentence = _sentence(status)
        self.model_problem = next(filter(None, (each.problem for each in status.evaluators)), "")
        self.judge_traces, self.percent = status.judge_traces, f"{status.sample_rate * 100:g}"
        self.evaluators = [_evaluator(self.project.href, status, e) for e in status.evaluators]
        self.ranges = choices(address, "range", {key: RANGES[key].label for key in _PERIODS})
        stretch = RANGES[address.choice("range", *_PERIODS)]
        period = Period(since=datetime.now(UTC) - stretch.length if stretch.length else None)
        stats = await call(project_stats, self._project_id, period)
        self.spend = [_spend(each) for each in stats.evaluators]
        self.stats = [
            _budget(status),
            Stat(label="This project's spend", value=_cost(stats.totals), note=stretch.phrase),
            Stat(
                label="Live scores",
                value=figures.count(stats.totals.n_live_scores),
                note=stretch.phrase,
            ),
            Stat(
                label="Waiting",
                value=figures.count(status.n_waiting_interactions + status.n_waiting_traces),
                note=f"{figures.counted(status.n_waiting_interactions, 'interaction')}, "
                f"{figures.counted(status.n_waiting_traces, 'trace')}",
            ),
        ]


def _sentence(status: LiveStatus) -> str:
    if not any(each.is_judge and not each.problem for each in status.evaluators):
        return "Code checks score all traffic. No model judge is running."
    return f"Code checks score all traffic. Model judges read {_judged(status)}."


def _judged(status: LiveStatus) -> str:
    traces = f"{status.sample_rate * 100:g}% of" if status.judge_traces else "no"
    return f"every interaction and {traces} traces"


def _budget(status: LiveStatus) -> Stat:
    budget = status.budget
    spent, limit = figures.dollars(budget.spent), figures.dollars(budget.limit)
    if budget.unit == "tokens":
        spent, limit = (
            figures.compact(int(budget.spent)),
            f"{figures.compact(int(budget.limit))} tokens",
        )
    return Stat(
        label="Today's budget", value=f"{spent} of {limit}", note="all projects, until 00:00 UTC"
    )


def _evaluator(home: str, status: LiveStatus, each: RunningEvaluator) -> EvaluatorRow:
    judged = "Nothing, until it has a model" if each.problem else _judged(status).capitalize()
    return EvaluatorRow(
        name=each.name,
        href=links.evaluator(home, each.evaluator_id) if each.evaluator_id else "",
        method=(each.model or "Model judge") if each.is_judge else "Code check",
        origin=each.origin,
        reach=judged if each.is_judge else "All traffic that it applies to",
    )


def _spend(spend: EvaluatorSpend) -> SpendRow:
    return SpendRow(
        name=spend.evaluator_name or "Previews",
        models=", ".join(spend.model_versions),
        calls=figures.count(spend.n_calls),
        cached=figures.count(spend.n_cached),
        errors=figures.count(spend.n_errors),
        tokens=figures.compact(spend.input_tokens + spend.output_tokens),
        latency=figures.duration(spend.mean_latency_ms),
        cost=_cost(spend),
    )


def _cost(spend: Spend) -> str:
    if spend.cost_usd is None:
        return "Unpriced"
    return ("≥ " if spend.n_unpriced else "") + figures.dollars(spend.cost_usd)
