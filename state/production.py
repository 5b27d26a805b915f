"""Production: totals over a stretch of time, and the traces behind them."""

from dataclasses import dataclass

import reflex as rx

from opengrade_app.overview.activity import trace_extent
from opengrade_app.traces.listing import list_traces
from opengrade_app.traces.schemas import TraceListing, TraceSummary
from state import figures, links, snippets
from state.address import Address
from state.calls import call
from state.frame import FrameState, PageState
from state.parts import Badge, Choice, Option, Paging, choices
from state.traffic import RANGES, Stretch, Traffic, cost, read_traffic

_PAGE_SIZE = 50
_STATUSES = {"": "All", "error": "Errors", "ok": "OK"}


@dataclass(frozen=True, kw_only=True)
class TraceRow:
    href: str
    name: str
    started: str
    input: str
    output: str
    status: Badge
    duration: str
    tokens: str
    cost: str


class ProductionState(PageState, FrameState):
    connect_code: rx.Field[str] = rx.field("")
    """Set while the project has no traces."""
    ranges: rx.Field[list[Choice]] = rx.field(default_factory=list)
    exact_bounds: rx.Field[list[str]] = rx.field(default_factory=list)
    traffic: rx.Field[Traffic] = rx.field(default_factory=Traffic)
    search: rx.Field[str] = rx.field("")
    statuses: rx.Field[list[Choice]] = rx.field(default_factory=list)
    rows: rx.Field[list[TraceRow]] = rx.field(default_factory=list)
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)
    wider: rx.Field[Option] = rx.field(default_factory=Option)
    """Where to look when no trace matches."""

    async def _show(self, address: Address) -> None:
        extent = await call(trace_extent, self._project_id)
        self.connect_code = "" if extent else snippets.send_a_trace(address, self._project_id)
        if not extent:
            return
        stretch = Stretch.of(address, *extent)
        self.ranges = [
            Choice(
                label=option.label,
                href=_in_range(address, key),
                is_current=key == stretch.key,
            )
            for key, option in RANGES.items()
        ]
        bounds = () if stretch.key else (stretch.period.since, stretch.period.until)
        self.exact_bounds = [bound.isoformat() for bound in bounds if bound]
        await self._show_traces(address, stretch)
        self.traffic = await read_traffic(self._project_id, stretch, self.zone, address)

    async def _show_traces(self, address: Address, stretch: Stretch) -> None:
        self.search = address.get("search")
        self.statuses = choices(address, "status", _STATUSES)
        self.wider = (
            Option(label="Clear filters", value=links.production(self.project.href, range="all"))
            if stretch.key == "all"
            else Option(label="Look in all time", value=_in_range(address, "all"))
        )
        listing = TraceListing.model_validate(
            {
                **dict(stretch.period),
                "search": self.search,
                "status": address.choice("status", *_STATUSES),
                "cursor": address.get("cursor"),
                "limit": _PAGE_SIZE,
                "production_only": True,
            }
        )
        page = await call(list_traces, self._project_id, listing)
        self.rows = [_row(self.project.href, trace) for trace in page.items]
        self.paging = Paging(
            summary=f"{figures.counted(len(page.items), 'trace')} shown, newest first",
            back=address.refined({}) if listing.cursor else "",
            forward=address.changed({"cursor": page.next_cursor}) if page.next_cursor else "",
        )


def _in_range(address: Address, key: str) -> str:
    return address.refined({"range": key, "since": None, "until": None})


def _row(home: str, trace: TraceSummary) -> TraceRow:
    return TraceRow(
        href=links.trace(home, trace.trace_id),
        name=trace.name or "Unnamed",
        started=trace.start_time.isoformat(),
        input=trace.input or "",
        output=trace.output or "",
        status=Badge(label="Error", tone="bad") if trace.status == "error" else Badge(label="OK"),
        duration=figures.duration(trace.duration_ms),
        tokens=figures.compact(trace.total_tokens),
        cost=cost(trace, trace.n_unpriced),
    )
