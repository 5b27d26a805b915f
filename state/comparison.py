"""Candidates against one baseline: a verdict on each, and the tab that is open."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import reflex as rx

from opengrade_app import limits
from opengrade_app.comparison.schemas import CompareOptions, Comparison
from opengrade_app.comparison.service import compare
from opengrade_app.datasets.items import metadata_keys
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid
from opengrade_app.experiments.runs import current_runs, list_runs
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.experiments.service import get_experiment, list_experiments
from opengrade_app.schemas import Listing
from state import comparison_tabs, links
from state.access import AccessState
from state.address import Address
from state.compared_items import ComparedItems, api_path, read_compared_items
from state.comparison_tabs import Config, Slices, Spread, Usage
from state.frame import FrameState
from state.gate import Gate, read_gate
from state.parts import Badge, Choice, Option, choices
from state.promotion import Move, PromotingState, read_moves
from state.verdicts import Line, Verdict, plot_rows, title_of, verdict_of

_EXPERIMENTS_OFFERED = 200
_TABS = {
    "summary": "Summary",
    "distributions": "Distributions",
    "slices": "Slices",
    "config": "Config",
    "usage": "Cost and latency",
    "gate": "Gate",
}
_UNCORRECTED = (
    "Each candidate is tested against the baseline on its own. The more there are, the likelier "
    "it is that one looks better by chance."
)


@dataclass(frozen=True, kw_only=True)
class Pickers:
    baselines: list[Option] = field(default_factory=list)
    baseline: str = ""
    candidates: list[Option] = field(default_factory=list)
    additions: list[Option] = field(default_factory=list)
    chosen: str = ""
    swap_href: str = ""


@dataclass(frozen=True, kw_only=True)
class Contender:
    name: str = ""
    href: str = ""
    aliases: list[Badge] = field(default_factory=list)
    verdict: Verdict = field(default_factory=Verdict)
    remove_href: str = ""


class ComparisonState(PromotingState, FrameState):
    pickers: rx.Field[Pickers] = rx.field(default_factory=Pickers)
    baseline: rx.Field[Contender] = rx.field(default_factory=Contender)
    candidates: rx.Field[list[Contender]] = rx.field(default_factory=list)
    focus: rx.Field[str] = rx.field("")
    """The candidate that the views of one pair are about. `focuses` is empty with only one."""
    focuses: rx.Field[list[Option]] = rx.field(default_factory=list)
    tab: rx.Field[str] = rx.field("")
    tabs: rx.Field[list[Choice]] = rx.field(default_factory=list)
    gate_href: rx.Field[str] = rx.field("")
    metric: rx.Field[str] = rx.field("")
    metrics: rx.Field[list[Option]] = rx.field(default_factory=list)
    plot: rx.Field[Verdict] = rx.field(default_factory=Verdict)
    sensitivity: rx.Field[str] = rx.field("")
    export_href: rx.Field[str] = rx.field("")
    compared: rx.Field[ComparedItems] = rx.field(default_factory=ComparedItems)
    spreads: rx.Field[list[Spread]] = rx.field(default_factory=list)
    slices: rx.Field[Slices] = rx.field(default_factory=Slices)
    changes: rx.Field[Config] = rx.field(default_factory=Config)
    usage: rx.Field[Usage] = rx.field(default_factory=Usage)
    gate: rx.Field[Gate] = rx.field(default_factory=Gate)
    moves: rx.Field[list[Move]] = rx.field(default_factory=list)

    _comparisons: tuple[Comparison, ...] = ()
    _compared_runs: str = ""

    async def _show(self, address: Address) -> None:
        baseline_id = address.get("baseline")
        ids = [each for each in dict.fromkeys(address.get("candidate").split(",")) if each]
        if len(ids) >= limits.COMPARED_EXPERIMENTS:
            raise Invalid(f"Compare at most {limits.COMPARED_EXPERIMENTS} experiments at once.")
        experiments = [
            await call(get_experiment, each, project_id=self._project_id)
            for each in filter(None, [baseline_id, *ids])
        ]
        recent = await call(list_experiments, self._project_id, Listing(limit=_EXPERIMENTS_OFFERED))
        labels = _distinct_titles([*recent, *experiments])
        self.pickers, self.candidates = _pickers(address, labels, baseline_id, ids), []
        if not (baseline_id and ids):
            return
        await self._compare(experiments)
        ids = [str(experiment.id) for experiment in experiments[1:]]
        titles = [labels[str(experiment.id)] for experiment in experiments]
        self.focus = address.choice("focus", *ids)
        self.focuses = [Option(label=labels[id_], value=id_) for id_ in ids] if ids[1:] else []
        place = ids.index(self.focus)
        worse_on = ", ".join(metric.name for metric in self._comparisons[place].regressions)
        caution = worse_on and f"It is worse than {titles[0]} on {worse_on}."
        aliases = await self._offer_promotion(experiments[place + 1], caution)
        home = self.project.href
        verdicts = [Verdict(), *(verdict_of(each, home) for each in self._comparisons)]
        self.baseline, *self.candidates = [
            Contender(
                name=title,
                href=links.experiment(home, experiment.id),
                aliases=aliases.get(experiment.id, []),
                verdict=Verdict(outcome=verdict.outcome, sentence=verdict.sentence),
                remove_href=address.refined(
                    {"candidate": ",".join(each for each in ids if each != str(experiment.id))}
                ),
            )
            for experiment, title, verdict in zip(experiments, titles, verdicts, strict=True)
        ]
        await self._show_tab(address, experiments, titles, place)

    async def _compare(self, experiments: Sequence[ExperimentView]) -> None:
        """A comparison reads every score, so it is kept until what it rests on changes."""
        basis = [
            (
                each.id,
                each.metrics,
                [run.id for run in current_runs(await call(list_runs, each.id))],
            )
            for each in experiments
        ]
        if str(basis) != self._compared_runs:
            baseline, *candidates = experiments
            made = [await call(compare, c.id, baseline.id, CompareOptions()) for c in candidates]
            self._comparisons, self._compared_runs = tuple(made), str(basis)

    async def _show_tab(
        self, address: Address, experiments: list[ExperimentView], titles: list[str], place: int
    ) -> None:
        home, comparison, candidate = (
            self.project.href,
            self._comparisons[place],
            experiments[place + 1],
        )
        can_write = (await self.get_state(AccessState)).can_write
        tabs = {tab: label for tab, label in _TABS.items() if tab != "gate" or can_write}
        self.tab, self.tabs = address.choice("tab", *tabs), choices(address, "tab", tabs)
        self.gate_href = address.refined({"tab": "gate"}) if can_write else ""
        self.compared, self.spreads, self.slices = ComparedItems(), [], Slices()
        self.changes, self.usage, self.gate, self.moves = Config(), Usage(), Gate(), []
        notable_first = (*comparison.regressions, *comparison.improved, *comparison.metrics)
        offered = comparison.metrics if self.tab == "usage" else notable_first
        by_name = {metric.name: metric for metric in offered}
        self.metric = address.choice("metric", *by_name or [""])
        self.metrics = [Option(label=each.name, value=each.name) for each in comparison.metrics]
        metric, query = by_name.get(self.metric), self._query(address, comparison)
        needs_keys = self.tab in ("slices", "gate")
        keys = await call(metadata_keys, candidate.dataset_id) if needs_keys else []
        match self.tab:
            case "summary":
                self.plot = self._plot(address, titles[1:])
                self.export_href = f"{api_path(comparison)}/export?format="
                self.sensitivity = comparison_tabs.sensitivity(metric) if metric else ""
                if metric:
                    self.compared = await read_compared_items(address, home, comparison, metric)
            case "distributions":
                self.spreads = await comparison_tabs.read_spreads(experiments, titles, home)
            case "slices" if metric:
                self.slices = await comparison_tabs.read_slices(
                    address, home, comparison, metric, keys, query
                )
            case "slices":
                self.slices = Slices(problem="No metric has current scores in both experiments.")
            case "config":
                self.changes = await comparison_tabs.read_config(
                    experiments[0], candidate, comparison
                )
            case "usage":
                self.usage = await comparison_tabs.read_usage(
                    experiments, titles, home, self.metric
                )
            case _:
                self.gate = await read_gate(
                    address, self._project_id, home, comparison, keys, query
                )
                self.moves = await read_moves(self._project_id, home)

    def _plot(self, address: Address, titles: Sequence[str]) -> Verdict:
        """One plot for all candidates, with each metric's rows together."""
        home, named = self.project.href, list(zip(titles, self._comparisons, strict=True))
        if len(named) == 1:
            return verdict_of(self._comparisons[0], home)
        lines = [
            Line(metric.name, metric, self._query(address, comparison), title)
            for title, comparison in named
            for metric in comparison.metrics
        ]
        notes = [f"{title}: {note}" for title, c in named for note in verdict_of(c, home).notes]
        rows = plot_rows(sorted(lines, key=lambda line: line.name), home)
        return Verdict(rows=rows, notes=[*notes, _UNCORRECTED])

    def _query(self, address: Address, comparison: Comparison) -> dict[str, object]:
        focus = comparison.experiment_id if self.focuses else None
        return {"focus": focus, **{name: address.get(name) for name in ("baseline", "candidate")}}


def _distinct_titles(experiments: Sequence[ExperimentView]) -> dict[str, str]:
    """Runs from CI often share a name, and the end of the id tells them apart."""
    titles = {str(experiment.id): title_of(experiment) for experiment in experiments}
    uses = Counter(titles.values())
    return {
        id_: title if uses[title] == 1 else f"{title} ({id_[-6:]})" for id_, title in titles.items()
    }


def _pickers(address: Address, labels: dict[str, str], baseline: str, ids: list[str]) -> Pickers:
    chosen = ",".join(ids)
    options = [Option(label=label, value=value) for value, label in labels.items()]
    unchosen = [Option(label="Choose…", value="")]
    additions = [
        Option(label=option.label, value=f"{chosen},{option.value}")
        for option in options
        if option.value not in (baseline, *ids)
    ]
    has_room = 0 < len(ids) < limits.COMPARED_EXPERIMENTS - 1
    return Pickers(
        baselines=options if baseline else unchosen + options,
        baseline=baseline,
        candidates=[] if ids[1:] else options if ids else unchosen + options,
        additions=[Option(label="Add a candidate…", value=chosen), *additions]
        if additions and has_room
        else [],
        chosen=chosen,
        swap_href=address.refined({"baseline": chosen, "candidate": baseline}),
    )
