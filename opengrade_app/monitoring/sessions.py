"""Sessions: the production traces that share a session id."""

import uuid
from datetime import datetime

from pydantic import Field
from sqlalchemy import func, or_, select
from sqlmodel import Session

from opengrade_app import limits
from opengrade_app.errors import NotFound
from opengrade_app.monitoring.schemas import Window
from opengrade_app.monitoring.selection import select_traffic
from opengrade_app.monitoring.trace_schemas import ScoredSummary
from opengrade_app.schemas import View
from opengrade_app.scores.trace_scores import scores_of_traces
from opengrade_app.traces.conditions import column_conditions
from opengrade_app.traces.dialogue import read_exchanges
from opengrade_app.traces.models import TRACES
from opengrade_app.traces.schemas import TraceFilter, TraceSummary

_TOTALS = (
    func.count().label("n_traces"),
    func.count().filter(TRACES.c.status == "error").label("n_errors"),
    func.count().filter(TRACES.c.n_unpriced > 0).label("n_unpriced"),
    func.min(TRACES.c.start_time).label("first_at"),
    func.max(TRACES.c.start_time).label("last_at"),
    func.min(TRACES.c.user_id).label("user_id"),
    func.sum(TRACES.c.total_tokens).label("total_tokens"),
    func.sum(TRACES.c.cost_usd).label("cost_usd"),
)


class SessionListing(Window):
    search: str = Field(
        default="", max_length=limits.SEARCH_CHARACTERS, description="Part of a session or user id"
    )
    limit: int = Field(ge=1, le=limits.PAGE_ROWS)
    offset: int = Field(default=0, ge=0)


class SessionTotals(View):
    session_id: str
    user_id: str | None
    n_traces: int
    n_errors: int
    n_unpriced: int
    first_at: datetime
    last_at: datetime
    total_tokens: int | None
    cost_usd: float | None


class SessionSummary(SessionTotals):
    opening: str | None = Field(description="A preview of the first input")


class SessionPage(View):
    items: list[SessionSummary]
    total: int


class Turn(ScoredSummary):
    asked: str
    answered: str


class Conversation(SessionTotals):
    turns: list[Turn] = Field(description="Oldest first")


def list_sessions(session: Session, project_id: uuid.UUID, listing: SessionListing) -> SessionPage:
    """The latest first. Each counts its traces within the window."""
    selection, session_id = select_traffic(session, project_id, listing), TRACES.c.session_id
    within = [*selection.matching, selection.covers(TRACES.c.start_time)]
    groups = select(session_id, *_TOTALS).where(*within, session_id.is_not(None))
    groups = groups.group_by(session_id)
    if search := listing.search.strip():
        holds = (each.icontains(search, autoescape=True) for each in (session_id, TRACES.c.user_id))
        groups = groups.having(func.bool_or(or_(*holds)))
    page = (
        groups.add_columns(func.count().over().label("total"))
        .order_by(func.max(TRACES.c.start_time).desc(), session_id)
        .limit(listing.limit)
        .offset(listing.offset)
        .subquery()
    )
    first = (*selection.matching, session_id == page.c.session_id)
    opening = select(TRACES.c.input).where(*first, TRACES.c.start_time == page.c.first_at).limit(1)
    rows = session.execute(
        select(page, opening.scalar_subquery().label("opening")).order_by(
            page.c.last_at.desc(), page.c.session_id
        )
    ).all()
    total = (
        rows[0].total
        if rows
        else session.scalar(select(func.count()).select_from(groups.subquery()))
    )
    return SessionPage(items=list(map(SessionSummary.model_validate, rows)), total=total or 0)


def get_conversation(
    session: Session, project_id: uuid.UUID, session_id: str, *, limit: int, offset: int
) -> Conversation:
    """The totals of a whole session, and some of its turns."""
    wanted = TraceFilter(session_id=session_id)
    own = column_conditions(session, project_id, wanted, production_only=True)
    totals = session.execute(select(*_TOTALS).where(*own)).one() if wanted.session_id else None
    if not totals or not totals.n_traces:
        raise NotFound(f"There is no session with the id '{session_id}' in this project.")
    in_order = select(*TRACES.c[tuple(TraceSummary.model_fields)]).where(*own)
    in_order = in_order.order_by(TRACES.c.start_time, TRACES.c.trace_id)
    traces = session.execute(in_order.limit(limit).offset(offset)).all()
    trace_ids = [trace.trace_id for trace in traces]
    said = read_exchanges(session, project_id, trace_ids)
    scores = scores_of_traces(session, project_id, trace_ids)
    turns = [
        Turn(**trace._asdict(), **said[trace.trace_id]._asdict(), scores=scores[trace.trace_id])
        for trace in traces
    ]
    return Conversation(session_id=session_id, turns=turns, **totals._asdict())
