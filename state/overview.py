"""A project at a glance: its latest comparison and its production traffic."""

import reflex as rx

from opengrade_app.experiments.board import list_board
from opengrade_app.experiments.browse_schemas import BoardListing
from opengrade_app.overview.activity import trace_extent
from state import figures, links
from state.address import Address
from state.calls import call
from state.frame import FrameState, PageState
from state.latest import Latest, read_latest
from state.traffic import Stretch, Traffic, read_traffic


class OverviewState(PageState, FrameState):
    sentence: rx.Field[str] = rx.field("")
    latest: rx.Field[Latest] = rx.field(default_factory=Latest)
    traffic: rx.Field[Traffic] = rx.field(default_factory=Traffic)

    async def _show(self, address: Address) -> None:
        home = self.project.href
        board = await call(list_board, self._project_id, BoardListing())
        self.latest = await read_latest(self._project_id, home, board.rows)
        self.traffic = Traffic()
        if extent := await call(trace_extent, self._project_id):
            production = Address(
                origin=address.origin, path=links.production(home), segments={}, query={}
            )
            stretch = Stretch.of(production, *extent)
            self.traffic = await read_traffic(self._project_id, stretch, self.zone, production)
        experiments = (
            figures.counted(board.total, "experiment") if board.total else "No experiments"
        )
        self.sentence = (
            f"{self.traffic.sentence or 'No production traces yet.'} {experiments} so far."
        )
