import reflex as rx

from pages.components.charts import axis
from pages.components.collect import collect
from pages.components.content import conversation, documents, folded, text
from pages.components.frame import page
from pages.components.layout import notice, page_header, tabs
from pages.components.marks import facts, icon
from pages.components.scores_panel import folded_scores
from pages.components.widgets import copy_button, local_time, tree
from state.span_detail import Block
from state.trace import TraceState
from state.waterfall import SpanRow


@page("/projects/[slug]/traces/[trace_id]", title="Trace", section="Production", state=TraceState)
def trace() -> rx.Component:
    head = TraceState.head
    to_failure = rx.el.a("Go to the error", href=head.failure_href, class_name="link")
    started = rx.el.div(rx.el.dt("Started"), rx.el.dd(local_time(head.started, "second")))
    to_session = rx.el.a(head.session.label, href=head.session.value, class_name="link")
    session = rx.el.div(rx.el.dt("Session"), rx.el.dd(to_session))
    return rx.el.div(
        page_header(
            head.name,
            lead=rx.fragment(head.sentence, " ", rx.cond(head.failure_href, to_failure)),
            parent=(
                rx.cond(head.experiment_path, "Experiment", "Production"),
                rx.cond(head.experiment_path, head.experiment_path, "/production"),
            ),
            actions=[
                rx.el.code(head.id, class_name="trace-id soft truncate"),
                copy_button(head.id, label="Copy id"),
                rx.cond(head.has_input, collect(head.id)),
            ],
        ),
        facts(head.facts, started, rx.cond(head.session.value, session)),
        rx.cond(TraceState.scores.rows, folded_scores(TraceState.scores, TraceState.load)),
        rx.el.div(_waterfall(), _span_panel(), key=head.id, class_name="trace-panes card"),
        class_name="trace",
    )


def _waterfall() -> rx.Component:
    return rx.el.section(
        rx.el.div(rx.el.h2("Spans"), axis(TraceState.head.axis), class_name="waterfall-head"),
        tree(
            TraceState.rows,
            SpanRow,
            _span_row,
            label="Spans",
            selected=TraceState.span.id,
            on_select=TraceState.select_span,
        ),
        rx.cond(TraceState.head.gap, notice(TraceState.head.gap)),
        class_name="waterfall",
    )


def _span_row(row: SpanRow) -> rx.Component:
    return rx.el.div(
        rx.el.span(
            rx.el.span(row.name, title=row.name, class_name="truncate"),
            rx.el.span(row.kind, class_name="span-kind"),
            rx.cond(row.lacks_parent, _flag("unlink", "Its parent has not arrived")),
            rx.cond(row.failed, _flag("circle-x", "Error")),
            class_name="span-name",
        ),
        rx.el.span(row.duration, class_name="span-duration"),
        rx.el.span(
            rx.el.i(style={"--left": row.left, "--width": row.width}), class_name="span-track"
        ),
        data_kind=row.kind,
        data_failed=row.failed,
        class_name="span-row",
    )


def _flag(symbol: str, meaning: str) -> rx.Component:
    return rx.el.span(
        icon(symbol), role="img", aria_label=meaning, title=meaning, class_name="span-flag"
    )


def _span_panel() -> rx.Component:
    span = TraceState.span
    return rx.el.section(
        rx.el.div(
            rx.el.h2(span.name, class_name="truncate"),
            rx.el.span(span.kind, class_name="span-kind"),
            data_kind=span.kind,
            class_name="span-title",
        ),
        facts(span.facts),
        tabs(span.tabs, label="Parts of the span"),
        rx.el.div(
            rx.cond(
                span.error,
                rx.el.p(icon("circle-x"), span.error, data_tone="bad", class_name="notice prose"),
            ),
            rx.foreach(span.blocks, _block),
            # Another span starts at the top, with its own folds.
            key=span.id,
            tab_index=0,
            class_name="span-blocks",
        ),
        aria_label="Selected span",
        class_name="span-panel",
    )


def _block(block: Block) -> rx.Component:
    body = rx.fragment(
        text(block.text),
        rx.cond(block.messages, conversation(block.messages)),
        rx.cond(block.documents, documents(block.documents)),
    )
    return rx.cond(
        block.is_folded,
        folded(block.title, body),
        rx.el.section(rx.el.h3(block.title, local_time(block.time, "second")), body),
    )
