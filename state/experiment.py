"""One experiment: its totals, items and details, and scoring it."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.datasets.service import get_dataset
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid, NotFound
from opengrade_app.experiments.board import list_board
from opengrade_app.experiments.browse_schemas import BoardListing
from opengrade_app.experiments.distributions import score_distributions
from opengrade_app.experiments.evaluation import cancel_experiment, start_evaluation
from opengrade_app.experiments.judging import estimate_evaluation
from opengrade_app.experiments.run_schemas import UNDER_WAY, RunView
from opengrade_app.experiments.runs import current_runs, list_runs
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.experiments.service import delete_experiment, get_experiment
from opengrade_app.experiments.summary import stale_evaluators, summary_rows
from opengrade_app.metrics_sets.editing import choose_evaluators
from opengrade_app.metrics_sets.service import list_metrics_sets
from opengrade_app.overview.baselines import usual_baseline
from opengrade_app.schemas import Input, Listing, Name
from state import experiment_summary as summary
from state import figures, links
from state.address import Address
from state.content import Reader
from state.experiment_items import ScoredItems, read_scored_items
from state.experiment_summary import MetricCard, RunRow
from state.frame import FrameState, read_form
from state.library import Part, known_parts, runnable_evaluators
from state.parts import Badge, Choice, Fact, Option, choices, known_facts
from state.promotion import Move, PromotingState, read_moves
from state.results import name_of, status_of
from state.verdicts import title_of

SCORE, START = "score", "start"
_TABS = {"items": "Items", "details": "Details"}


class _Chosen(Input):
    metrics_set_id: uuid.UUID | None = None
    evaluators: tuple[Name, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Heading:
    name: str = ""
    lead: str = ""
    badges: list[Badge] = field(default_factory=list)
    dataset: str = ""
    dataset_href: str = ""
    created_at: str = ""
    facts: list[Fact] = field(default_factory=list)
    compare_href: str = ""


@dataclass(frozen=True, kw_only=True)
class Scorers:
    evaluators: list[Option] = field(default_factory=list)
    usual: list[str] = field(default_factory=list)
    metrics_sets: list[Option] = field(default_factory=list)
    usual_set: str = ""


class ExperimentState(PromotingState, FrameState):
    shown_id: rx.Field[str] = rx.field("")
    heading: rx.Field[Heading] = rx.field(default_factory=Heading)
    warnings: rx.Field[list[str]] = rx.field(default_factory=list)
    under_way: rx.Field[list[RunRow]] = rx.field(default_factory=list)
    cards: rx.Field[list[MetricCard]] = rx.field(default_factory=list)
    tab: rx.Field[str] = rx.field("")
    tabs: rx.Field[list[Choice]] = rx.field(default_factory=list)
    scored: rx.Field[ScoredItems] = rx.field(default_factory=ScoredItems)
    details: rx.Field[list[Part]] = rx.field(default_factory=list)
    runs: rx.Field[list[RunRow]] = rx.field(default_factory=list)
    moves: rx.Field[list[Move]] = rx.field(default_factory=list)
    scorers: rx.Field[Scorers] = rx.field(default_factory=Scorers)
    costs: rx.Field[list[Fact]] = rx.field(default_factory=list)

    _runs_shown: str = ""
    _estimated: str = ""

    @rx.event
    @requires(Scope.READ)
    async def poll(self) -> Any:
        """Progress is cheap to read. The rest is read again only when a run begins or ends."""
        if not self.shown_id:
            return None
        try:
            runs = await call(list_runs, self.shown_id, project_id=self._project_id)
        except NotFound:
            return ExperimentState.load
        self._show_progress(runs)
        return None if _outline(runs) == self._runs_shown else ExperimentState.load

    @rx.event
    @requires(Scope.WRITE)
    async def toggle_scoring(self, is_open: bool) -> None:
        self.open_dialog, self.problems = SCORE if is_open else "", {}
        self.costs, self._estimated = [], ""
        if not is_open:
            return
        experiment = await call(get_experiment, self.shown_id, project_id=self._project_id)
        runs = await call(list_runs, experiment.id)
        if not runs and experiment.baseline_experiment_id:
            runs = await call(list_runs, experiment.baseline_experiment_id)
        sets = await call(list_metrics_sets, self._project_id, Listing())
        self.scorers = Scorers(
            evaluators=await runnable_evaluators(self._project_id),
            usual=[] if experiment.metrics_set_id else [run.evaluator_name for run in runs],
            metrics_sets=[Option(label=f"{s.name} v{s.version}", value=str(s.id)) for s in sets],
            usual_set=str(experiment.metrics_set_id or ""),
        )

    @rx.event
    @requires(Scope.WRITE)
    async def score(self, button: str, form: dict[str, Any]) -> None:
        """A choice that calls a model is priced first, and starts when that price is accepted."""
        project_id, is_waiting = self._project_id, False
        with self._attempt(SCORE):
            chosen = read_form(_Chosen, form)
            ids = await call(
                choose_evaluators, project_id, chosen.metrics_set_id, chosen.evaluators
            )
            if not ids:
                raise Invalid("Choose a metrics set or at least one evaluator.")
            # A double click sends the first button twice, and must not spend.
            if button != START or str(ids) != self._estimated:
                estimates = await call(
                    estimate_evaluation, self.shown_id, ids, project_id=project_id
                )
                self.costs, self._estimated = summary.expected_costs(estimates), str(ids)
                is_waiting = bool(self.costs)
            if not is_waiting:
                await call(start_evaluation, self.shown_id, ids, project_id=project_id)
                self.costs, self._estimated = [], ""
                await self._show(Address.of(self.router))
        if is_waiting:
            self.open_dialog = SCORE

    @rx.event
    @requires(Scope.WRITE)
    async def cancel(self) -> None:
        with self._attempt():
            await call(cancel_experiment, self.shown_id, project_id=self._project_id)
            await self._show(Address.of(self.router))

    @rx.event
    @requires(Scope.WRITE)
    async def delete(self) -> EventSpec | None:
        with self._attempt():
            await call(delete_experiment, self.shown_id, project_id=self._project_id)
            self.shown_id = ""
            return rx.redirect(links.experiments(self.project.href))

    async def _show(self, address: Address) -> None:
        home, wanted = self.project.href, address.segments.get("experiment_id", "")
        experiment = await call(get_experiment, wanted, project_id=self._project_id)
        runs = await call(list_runs, experiment.id)
        scores = summary_rows(current_runs(runs))
        if (str(experiment.id), _outline(runs)) != (self.shown_id, self._runs_shown):
            spreads = {name_of(s): s for s in await call(score_distributions, experiment.id)}
            self.cards = [
                summary.metric_card(score, spreads[name_of(score)], home, str(experiment.id))
                for score in scores
                if name_of(score) in spreads
            ]
        self.shown_id, self._runs_shown = str(experiment.id), _outline(runs)
        self._show_progress(runs)
        await self._show_heading(experiment, runs)
        self.tab, self.tabs = address.choice("tab", *_TABS), choices(address, "tab", _TABS)
        self.scored, self.details, self.runs, self.moves = ScoredItems(), [], [], []
        if self.tab == "items":
            self.scored = await read_scored_items(address, home, experiment.id, scores)
            return
        git = experiment.git and experiment.git.model_dump(exclude_none=True)
        described = {"Params": experiment.params, "Logged metrics": experiment.metrics, "Git": git}
        self.details = known_parts(Reader(address), described)
        self.runs = summary.run_rows(runs, home)
        self.moves = await read_moves(self._project_id, home)

    def _show_progress(self, runs: Sequence[RunView]) -> None:
        active = [run for run in runs if run.status in UNDER_WAY]
        self.under_way = summary.run_rows(active, self.project.href)
        self.warnings = summary.warnings_of(runs)

    async def _show_heading(self, experiment: ExperimentView, runs: Sequence[RunView]) -> None:
        home, git = self.project.href, experiment.git
        dataset = await call(get_dataset, experiment.dataset_id)
        peers = await call(list_board, self._project_id, BoardListing(dataset_id=dataset.id))
        aliases = await self._offer_promotion(experiment)
        scores = summary_rows(current_runs(runs))
        changes = " with uncommitted changes" if git and git.dirty else ""
        self.heading = Heading(
            name=title_of(experiment),
            lead=summary.lead_sentence(scores, dataset.n_items, is_scoring=bool(self.under_way)),
            badges=[status_of(experiment, stale_evaluators(runs)), *aliases.get(experiment.id, [])],
            dataset=f"{dataset.name} v{dataset.version}",
            dataset_href=links.dataset(home, dataset.id),
            created_at=experiment.created_at.isoformat(),
            facts=known_facts(
                {
                    "Items": figures.count(dataset.n_items),
                    "Branch": git and git.branch,
                    "Commit": git and f"{git.commit[:10]}{changes}",
                }
            ),
            compare_href=links.comparison(
                home, baseline=usual_baseline(experiment, peers.rows), candidate=experiment.id
            ),
        )


def _outline(runs: Sequence[RunView]) -> str:
    return str([(run.id, run.status in UNDER_WAY, run.stale) for run in runs])
