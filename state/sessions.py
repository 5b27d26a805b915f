"""Sessions: their list, and one read as a conversation."""

from dataclasses import dataclass

import reflex as rx

from opengrade_app.db.engine import call
from opengrade_app.monitoring import sessions
from opengrade_app.monitoring.sessions import SessionListing, SessionSummary, Turn
from state import figures, links
from state.address import Address
from state.collect import read_collected
from state.content import Message, Reader
from state.frame import FrameState, PageState
from state.parts import Badge, Fact, Paging, known_facts, numbered_paging
from state.production_tabs import read_stretch
from state.scores_panel import marks
from state.trace_table import status_badge

_SESSIONS = 50
_TURNS = 25


@dataclass(frozen=True, kw_only=True)
class SessionRow:
    id: str
    href: str
    user: str
    opening: str
    n_traces: str
    errors: Badge
    last_at: str
    tokens: str
    cost: str


@dataclass(frozen=True, kw_only=True)
class TurnView:
    id: str
    href: str
    name: str
    started: str
    duration: str
    badges: list[Badge]
    has_input: bool
    messages: list[Message]


class SessionsState(PageState, FrameState):
    sentence: rx.Field[str] = rx.field("")
    search: rx.Field[str] = rx.field("")
    rows: rx.Field[list[SessionRow]] = rx.field(default_factory=list)
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)

    async def _show(self, address: Address) -> None:
        if not (stretch := await read_stretch(self, address)):
            return
        self.search = address.get("search")
        listing = SessionListing(
            **dict(stretch.window(address)),
            search=self.search,
            limit=_SESSIONS,
            offset=(address.page_number - 1) * _SESSIONS,
        )
        page = await call(sessions.list_sessions, self._project_id, listing)
        self.rows = [_row(self.project.href, each) for each in page.items]
        self.paging = numbered_paging(address, page_size=_SESSIONS, total=page.total)
        noun = "matching session" if self.search else "session"
        count = figures.counted(page.total, noun) if page.total else f"No {noun}s"
        self.sentence = f"{count} {stretch.phrase}."


class ConversationState(PageState, FrameState):
    name: rx.Field[str] = rx.field("")
    sentence: rx.Field[str] = rx.field("")
    facts: rx.Field[list[Fact]] = rx.field(default_factory=list)
    traces_href: rx.Field[str] = rx.field("")
    turns: rx.Field[list[TurnView]] = rx.field(default_factory=list)
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)

    async def _show(self, address: Address) -> None:
        home, self.name = self.project.href, address.get("id")
        offset = (address.page_number - 1) * _TURNS
        whole = await call(
            sessions.get_conversation, self._project_id, self.name, limit=_TURNS, offset=offset
        )
        length = (whole.last_at - whole.first_at).total_seconds() * 1000
        over = f" over {figures.duration(length)}" if length else ""
        errors = f"{whole.n_errors:,} with an error" if whole.n_errors else "with no errors"
        self.sentence = f"{figures.counted(whole.n_traces, 'turn')}{over}, {errors}."
        self.facts = known_facts(
            {
                "User": whole.user_id,
                "Tokens": figures.compact(whole.total_tokens),
                "Cost": figures.cost(whole.cost_usd, whole.n_unpriced),
            }
        )
        self.traces_href = links.traces(home, range="all", session_id=self.name)
        self.turns = [_turn(home, Reader(address), turn) for turn in whole.turns]
        self.paging = numbered_paging(address, page_size=_TURNS, total=whole.n_traces)
        await read_collected(self, [turn.trace_id for turn in whole.turns])


def _row(home: str, session: SessionSummary) -> SessionRow:
    errors = figures.counted(session.n_errors, "error") if session.n_errors else ""
    return SessionRow(
        id=session.session_id,
        href=links.session(home, session.session_id),
        user=session.user_id or "",
        opening=session.opening or "",
        n_traces=figures.count(session.n_traces),
        errors=Badge(label=errors, tone="bad"),
        last_at=session.last_at.isoformat(),
        tokens=figures.compact(session.total_tokens),
        cost=figures.cost(session.cost_usd, session.n_unpriced),
    )


def _turn(home: str, reader: Reader, turn: Turn) -> TurnView:
    said = {"user": turn.asked, "assistant": turn.answered}
    failure = [status_badge(turn.status)] if turn.status == "error" else []
    return TurnView(
        id=turn.trace_id,
        href=links.trace(home, turn.trace_id),
        name=turn.name or "Unnamed",
        started=turn.start_time.isoformat(),
        duration=figures.duration(turn.duration_ms),
        badges=[*failure, *marks(turn.scores)],
        has_input=bool(turn.asked),
        messages=[
            Message(role=role, detail="", text=reader.text(words))
            for role, words in said.items()
            if words
        ],
    )
