"""Production: totals over a stretch of time, and the traces behind them."""

import time
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import reflex as rx
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid
from opengrade_app.monitoring.scored_traces import list_scored_traces
from opengrade_app.monitoring.trace_schemas import ScoredFilter, ScoredListing, ScoredPage
from opengrade_app.overview.activity import trace_extent
from opengrade_app.traces.facets import trace_facets
from opengrade_app.traces.schemas import FacetListing
from state import figures, links
from state.address import Address
from state.collect import read_collected
from state.frame import FrameState, PageState
from state.parts import Choice, Option, Paging, choices
from state.production_tabs import in_range, read_stretch
from state.trace_table import FILTERS, STATUSES, TraceRow, chips, trace_filter, trace_row
from state.traffic import SHARED, Stretch, Traffic, read_traffic

TRACE_FILTERS = "trace-filters"
_PAGE_SIZE = 50
# Totals follow new traces, but rest this many times as long as they took to count.
_REST = 20


class ProductionState(PageState, FrameState):
    traffic: rx.Field[Traffic] = rx.field(default_factory=Traffic)
    search: rx.Field[str] = rx.field("")
    statuses: rx.Field[list[Choice]] = rx.field(default_factory=list)
    filters: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    suggestions: rx.Field[dict[str, list[str]]] = rx.field(default_factory=dict)
    chips: rx.Field[list[Option]] = rx.field(default_factory=list)
    export_href: rx.Field[str] = rx.field("")
    rows: rx.Field[list[TraceRow]] = rx.field(default_factory=list)
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)
    wider: rx.Field[Option] = rx.field(default_factory=Option)
    """Where to look when no trace matches."""
    is_live: rx.Field[bool] = rx.field(False)
    live_switch: rx.Field[str] = rx.field("")
    """Pauses or resumes. Empty where no new trace could appear."""
    waiting: rx.Field[str] = rx.field("")
    """Names the new traces that are held back while the table is being read."""

    _totals_of: str = ""
    _totals_are_stale: bool = False
    _totals_rest_until: float = 0

    @rx.event
    @requires(Scope.READ)
    async def follow(self, is_being_read: bool) -> None:
        address = Address.of(self.router)
        if not self.is_live or not (stretch := await self._stretch(address)):
            return
        page = await self._list(address, stretch)
        rows = [trace_row(self.project.href, trace) for trace in page.items]
        if is_being_read and self.rows:
            self.waiting = _waiting(rows, self.rows)
            return
        if rows != self.rows or self.waiting:
            await self._show_rows(address, page)
            self._totals_are_stale = True
        if self._totals_are_stale and time.time() >= self._totals_rest_until:
            await self._show_totals(address)

    @rx.event
    @requires(Scope.READ)
    def apply_filters(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(TRACE_FILTERS):
            address = Address.of(self.router)
            typed = {name: str(form.get(name) or "").strip() for name in FILTERS}
            if typed["failed_score"] != address.get("failed_score"):
                typed["score_source"] = ""
            wanted = trace_filter(replace(address, query={**address.query, **typed}))
            if not all(pair.find(":") > 0 for pair in wanted.get("metadata", [])):
                raise Invalid("Write each line of metadata as key:value, such as plan:pro.")
            ScoredFilter.model_validate(wanted)
            return rx.redirect(address.refined(typed))

    @rx.event
    @requires(Scope.READ)
    async def suggest(self) -> None:
        if stretch := await self._stretch(Address.of(self.router)):
            seen = await call(trace_facets, self._project_id, FacetListing(**dict(stretch.period)))
            self.suggestions = {name: [facet.value for facet in found] for name, found in seen}

    async def _show(self, address: Address) -> None:
        self.is_live = False
        if not (stretch := await self._show_totals(address)):
            return
        await self._show_rows(address, await self._list(address, stretch))
        self.search, self.chips = address.get("search"), chips(address)
        self.filters = {name: address.get(name) for name in FILTERS}
        self.statuses = choices(address, "status", STATUSES)
        self.wider = (
            Option(label="Clear filters", value=links.traces(self.project.href, range="all"))
            if stretch.key == "all"
            else Option(label="Look in all time", value=in_range(address, "all"))
        )
        # A preset's end moves on, and so does the table.
        window = stretch.window(address).model_dump(mode="json", exclude_none=True)
        exported = {**window, **trace_filter(address)}
        if stretch.key:
            del exported["until"]
        query = urlencode(exported, doseq=True)
        self.export_href = f"/api/v1/projects/{self._project_id}/traces/export?{query}"
        can_follow = stretch.is_open and not address.get("cursor")
        self.is_live = can_follow and not address.get("paused")
        switch = address.changed({"paused": 1 if self.is_live else None})
        self.live_switch = switch if can_follow else ""

    async def _stretch(self, address: Address) -> Stretch | None:
        extent = await call(trace_extent, self._project_id)
        return extent and Stretch.of(address, *extent)

    async def _show_totals(self, address: Address) -> Stretch | None:
        """Paging or filtering the table does not count them again while they rest."""
        began, stretch = time.time(), await read_stretch(self, address)
        view = f"{self._project_id} {self.zone} {address.only(*SHARED, 'scores').query}"
        self._totals_are_stale = view == self._totals_of and began < self._totals_rest_until
        if not stretch or self._totals_are_stale:
            return stretch
        self.traffic = await read_traffic(self._project_id, stretch, self.zone, address)
        self._totals_of = view
        self._totals_rest_until = time.time() + _REST * (time.time() - began)
        return stretch

    async def _list(self, address: Address, stretch: Stretch) -> ScoredPage:
        paging = {"cursor": address.get("cursor"), "limit": _PAGE_SIZE}
        wanted = dict(stretch.window(address)) | trace_filter(address) | paging
        listing = ScoredListing.model_validate(wanted)
        return await call(list_scored_traces, self._project_id, listing)

    async def _show_rows(self, address: Address, page: ScoredPage) -> None:
        self.rows = [trace_row(self.project.href, trace) for trace in page.items]
        self.waiting = ""
        older = page.next_cursor and address.changed({"cursor": page.next_cursor})
        self.paging = Paging(
            summary=f"{figures.counted(len(page.items), 'trace')} shown, newest first",
            back=address.refined({}) + links.TRACES if address.get("cursor") else "",
            forward=older + links.TRACES if older else "",
        )
        await read_collected(self, [trace.trace_id for trace in page.items])


def _waiting(newest: list[TraceRow], shown: list[TraceRow]) -> str:
    count = len({row.id for row in newest} - {row.id for row in shown})
    if count == _PAGE_SIZE:
        return f"{count} or more new traces"
    return figures.counted(count, "new trace") if count else ""
