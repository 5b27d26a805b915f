"""The list of experiments, and picking some to compare."""

import contextlib
from dataclasses import dataclass

import reflex as rx
from reflex.event import EventSpec

from opengrade_app import limits
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import NotFound
from opengrade_app.experiments.board import list_board
from opengrade_app.experiments.browse_schemas import Board, BoardColumn, BoardListing, BoardRow
from opengrade_app.experiments.evaluation import cancel_experiment
from opengrade_app.experiments.run_schemas import SummaryRow
from opengrade_app.experiments.service import delete_experiment, get_experiment
from opengrade_app.overview.baselines import usual_baseline
from state import figures, links, snippets
from state.address import Address
from state.frame import FrameState, PageState
from state.latest import Latest, read_latest
from state.parts import Badge, Paging, numbered_paging
from state.results import headline, name_of, status_of
from state.trend import Trend, read_trend
from state.verdicts import Figure, title_of

_PAGE_SIZE = 25


@dataclass(frozen=True, kw_only=True)
class ExperimentRow:
    id: str
    name: str
    href: str
    aliases: list[Badge]
    dataset: str
    created_at: str
    status: Badge
    is_scoring: bool
    percent_done: int
    scores: list[Figure]
    compare_href: str


@dataclass(frozen=True, kw_only=True)
class Heading:
    """A column's title, which sorts by it."""

    label: str = ""
    href: str = ""
    arrow: str = ""


class ExperimentsState(PageState, FrameState):
    start_code: rx.Field[str] = rx.field("")
    """Set while the project has no experiments."""
    latest: rx.Field[Latest] = rx.field(default_factory=Latest)
    search: rx.Field[str] = rx.field("")
    trend: rx.Field[Trend] = rx.field(default_factory=Trend)
    by_name: rx.Field[Heading] = rx.field(default_factory=Heading)
    by_time: rx.Field[Heading] = rx.field(default_factory=Heading)
    metrics: rx.Field[list[Heading]] = rx.field(default_factory=list)
    rows: rx.Field[list[ExperimentRow]] = rx.field(default_factory=list)
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)
    picked: rx.Field[list[str]] = rx.field(default_factory=list)
    picked_summary: rx.Field[str] = rx.field("")
    picked_href: rx.Field[str] = rx.field("")

    _latest_runs: str = ""

    @rx.event
    @requires(Scope.READ)
    def pick(self, experiment_id: str, is_picked: bool) -> EventSpec:
        others = [other for other in self.picked if other != experiment_id]
        self.picked = [*others, experiment_id] if is_picked else others
        href = Address.of(self.router).changed({"pick": ",".join(self.picked)})
        return rx.redirect(href, replace=True)

    @rx.event
    @requires(Scope.WRITE)
    async def cancel(self, experiment_id: str) -> None:
        with self._attempt():
            await call(cancel_experiment, experiment_id, project_id=self._project_id)
            await self._show(Address.of(self.router))

    @rx.event
    @requires(Scope.WRITE)
    async def delete(self, experiment_id: str) -> None:
        with self._attempt():
            await call(delete_experiment, experiment_id, project_id=self._project_id)
            await self._show(Address.of(self.router))

    async def _show(self, address: Address) -> None:
        self.search = address.get("search")
        newest = BoardListing(limit=_PAGE_SIZE)
        first = await call(list_board, self._project_id, newest)
        columns = {f"score:{name_of(column)}": column for column in first.columns}
        sort = address.choice("sort", "created_at", "name", *columns)
        listing = BoardListing.model_validate(
            {
                "limit": _PAGE_SIZE,
                "offset": (address.page_number - 1) * _PAGE_SIZE,
                "search": self.search or None,
                "sort": sort,
                "descending": (sort == "name") == bool(address.get("reverse")),
            }
            | (_by_score(columns[sort]) if sort in columns else {})
        )
        board = first if listing == newest else await call(list_board, self._project_id, listing)

        def heading(label: str, key: str) -> Heading:
            reverse = 1 if key == sort and not address.get("reverse") else None
            return Heading(
                label=label,
                href=address.refined({"sort": key, "reverse": reverse}),
                arrow="" if key != sort else "↓" if listing.descending else "↑",
            )

        self.by_name, self.by_time = heading("Experiment", "name"), heading("Created", "created_at")
        self.start_code = "" if first.total else snippets.run_an_experiment(address)
        self.metrics = [heading(title, f"score:{title}") for title in map(name_of, board.columns)]
        self.rows = [_row(self.project.href, row, board) for row in board.rows]
        self.paging = numbered_paging(address, page_size=_PAGE_SIZE, total=board.total)
        await self._show_picked(address.get("pick").split(",")[: limits.COMPARED_EXPERIMENTS])
        self.trend = await read_trend(address, self._project_id, self.project.href, first.rows)
        # A comparison reads every score, and this page reloads every few seconds.
        runs = f"{address.path} {[score.run_id for row in first.rows for score in row.scores]}"
        if runs != self._latest_runs:
            self.latest = await read_latest(self._project_id, self.project.href, first.rows)
            self._latest_runs = runs

    async def _show_picked(self, ids: list[str]) -> None:
        picked = []
        for experiment_id in filter(None, dict.fromkeys(ids)):
            with contextlib.suppress(NotFound):
                picked.append(
                    await call(get_experiment, experiment_id, project_id=self._project_id)
                )
        self.picked = [str(experiment.id) for experiment in picked]
        self.picked_summary = "Pick one more" if picked else "Pick two or more"
        self.picked_href = ""
        if len(picked) > 1:
            oldest, *rest = sorted(picked, key=lambda experiment: experiment.created_at)
            others = title_of(rest[0]) if len(rest) == 1 else f"{len(rest)} experiments"
            self.picked_summary = f"{others} against {title_of(oldest)}"
            self.picked_href = links.comparison(
                self.project.href,
                baseline=oldest.id,
                candidate=",".join(str(experiment.id) for experiment in rest),
            )


def _by_score(column: BoardColumn) -> dict[str, str]:
    return {"sort": "score", "evaluator": column.evaluator_name, "metric": column.metric}


def _row(home: str, row: BoardRow, board: Board) -> ExperimentRow:
    experiment = row.experiment
    scores = {(score.evaluator_name, score.metric): score for score in row.scores}
    baseline = usual_baseline(experiment, board.rows) if row.scores else None
    items = figures.counted(row.n_items, "item")
    return ExperimentRow(
        id=str(experiment.id),
        name=title_of(experiment),
        href=links.experiment(home, experiment.id),
        aliases=[Badge(label=alias) for alias in row.aliases],
        dataset=f"{row.dataset_name} v{row.dataset_version} · {items}",
        created_at=experiment.created_at.isoformat(),
        status=status_of(experiment, row.stale_evaluators),
        is_scoring=row.progress is not None,
        percent_done=int(100 * (row.progress or 0)),
        scores=[_score(scores.get((c.evaluator_name, c.metric))) for c in board.columns],
        compare_href=links.comparison(home, baseline=baseline, candidate=experiment.id)
        if baseline
        else "",
    )


def _score(score: SummaryRow | None) -> Figure:
    if score is None:
        return Figure(value=figures.UNKNOWN)
    return Figure(
        value=figures.score(headline(score)),
        note=f"n = {score.n_scored:,}",
        warning=figures.counted(score.n_error, "error") if score.n_error else "",
    )
