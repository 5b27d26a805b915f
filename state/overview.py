"""A project at a glance: its latest comparison and its production traffic."""

import reflex as rx

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.experiments.board import list_board
from opengrade_app.experiments.browse_schemas import BoardListing
from opengrade_app.overview.activity import read_troubles, trace_extent
from state import figures, links, snippets
from state.address import Address
from state.attention import Concern, concerns_of
from state.frame import FrameState, PageState
from state.latest import Latest, read_latest
from state.traffic import Stretch, Traffic, read_traffic


class OverviewState(PageState, FrameState):
    sentence: rx.Field[str] = rx.field("")
    concerns: rx.Field[list[Concern]] = rx.field(default_factory=list)
    connect_code: rx.Field[str] = rx.field("")
    """Set while the project has no traces."""
    has_experiments: rx.Field[bool] = rx.field(False)
    latest: rx.Field[Latest] = rx.field(default_factory=Latest)
    traffic: rx.Field[Traffic] = rx.field(default_factory=Traffic)

    @rx.event
    @requires(Scope.READ)
    async def look_for_traces(self) -> None:
        if self.connect_code and await call(trace_extent, self._project_id):
            await self._show(Address.of(self.router))

    async def _show(self, address: Address) -> None:
        home = self.project.href
        board = await call(list_board, self._project_id, BoardListing())
        self.latest = await read_latest(self._project_id, home, board.rows)
        self.concerns = concerns_of(home, await call(read_troubles, self._project_id), self.latest)
        self.traffic, self.connect_code = Traffic(), ""
        self.has_experiments = bool(board.total)
        if extent := await call(trace_extent, self._project_id):
            production = Address(
                origin=address.origin, path=links.production(home), segments={}, query={}
            )
            stretch = Stretch.of(production, *extent)
            self.traffic = await read_traffic(self._project_id, stretch, self.zone, production)
        else:
            self.connect_code = snippets.send_a_trace(address, self._project_id)
        experiments = (
            figures.counted(board.total, "experiment") if board.total else "No experiments"
        )
        self.sentence = (
            f"{self.traffic.sentence or 'No production traces yet.'} {experiments} so far."
        )
