import reflex as rx

from pages.components.collect import collect_in_row
from pages.components.content import conversation
from pages.components.forms import search_filter
from pages.components.frame import page
from pages.components.layout import empty_state, page_header, section, snippet
from pages.components.marks import badge, facts
from pages.components.production_filters import filtered_tab
from pages.components.tables import Column, pager, row_link, table
from pages.components.widgets import local_time
from state.sessions import ConversationState, SessionsState, TurnView

_COLUMNS = [
    Column(
        "Session",
        lambda row: rx.fragment(row_link(row.id, row.href), rx.el.small(row.user)),
        width="22%",
    ),
    Column("Opens with", lambda row: row.opening),
    Column("Errors", lambda row: badge(row.errors), width="100px", is_title_hidden=True),
    Column("Turns", lambda row: row.n_traces, width="64px", is_numeric=True),
    Column("Tokens", lambda row: row.tokens, width="80px", is_numeric=True),
    Column("Cost", lambda row: row.cost, width="96px", is_numeric=True),
    Column("Last turn", lambda row: local_time(row.last_at), width="150px", is_numeric=True),
]
_HOW = """span.set_attribute("session.id", conversation_id)
span.set_attribute("user.id", user_id)"""


@page(
    "/projects/[slug]/production/sessions",
    title="Sessions",
    section="Production",
    state=SessionsState,
)
def sessions() -> rx.Component:
    state = SessionsState
    nothing = rx.cond(
        state.search,
        empty_state("search", "No sessions match", "Try less of the id, or a longer time."),
        empty_state(
            "messages-square",
            "No sessions here",
            "Traces that share a session id read as one conversation. Set it on any span:",
            snippet("Python", _HOW),
        ),
    )
    return filtered_tab(
        "Sessions",
        section(
            "Sessions",
            rx.cond(state.rows, table(state.rows, _COLUMNS, label="Sessions"), nothing),
            pager(state.paging),
            actions=[search_filter("Search session or user id", "search", state.search)],
        ),
        lead=state.sentence,
        reload=state.load,
    )


@page(
    "/projects/[slug]/production/session",
    title="Session",
    section="Production",
    state=ConversationState,
)
def session() -> rx.Component:
    state, paging = ConversationState, ConversationState.paging
    return rx.el.div(
        page_header(
            state.name,
            lead=state.sentence,
            parent=("Sessions", "/production/sessions"),
            actions=[rx.el.a("Show its traces", href=state.traces_href, class_name="button")],
        ),
        facts(state.facts),
        rx.foreach(state.turns, _turn),
        rx.cond(paging.back | paging.forward, pager(paging, back="Earlier", forward="Later")),
        class_name="session",
    )


def _turn(turn: TurnView) -> rx.Component:
    return rx.el.article(
        rx.el.header(
            rx.el.a(turn.name, href=turn.href, title="Open the trace", class_name="link truncate"),
            local_time(turn.started, "second"),
            turn.duration,
            rx.el.div(
                rx.foreach(turn.badges, badge),
                collect_in_row(turn.id, has_input=turn.has_input),
                class_name="actions",
            ),
        ),
        rx.cond(
            turn.messages,
            conversation(turn.messages),
            rx.el.p("This trace has no input or output.", class_name="soft"),
        ),
        key=turn.id,
    )
