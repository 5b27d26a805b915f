import reflex as rx

from pages.components.content import documents, folded, text
from pages.components.forms import select_filter
from pages.components.frame import page
from pages.components.layout import empty_state, notice, page_header, section, segments
from pages.components.marks import badge, icon
from pages.components.tables import Column, pager, table
from pages.components.verdicts import metrics_table, verdict_banner
from state.comparison import ComparisonState, ItemRow, Side


@page(
    "/projects/[slug]/experiments/compare",
    title="Comparison",
    section="Experiments",
    state=ComparisonState,
)
def comparison() -> rx.Component:
    verdict = ComparisonState.verdict
    return rx.fragment(
        page_header("Comparison", parent=("Experiments", "/experiments"), actions=_pickers()),
        rx.cond(
            verdict.sentence,
            rx.el.div(verdict_banner(verdict), metrics_table(verdict), class_name="section"),
            empty_state(
                "git-compare-arrows",
                "Choose two experiments",
                "Pick a baseline and a candidate above.",
            ),
        ),
        rx.cond(ComparisonState.metrics, _items()),
    )


def _pickers() -> list[rx.Component]:
    options = ComparisonState.experiments
    swap = "Swap baseline and candidate"
    return [
        select_filter("Baseline", "baseline", options, ComparisonState.baseline.value),
        rx.el.a(
            icon("arrow-left-right"),
            href=ComparisonState.swap_href,
            aria_label=swap,
            title=swap,
            class_name="button quiet",
        ),
        select_filter("Candidate", "candidate", options, ComparisonState.candidate.value),
    ]


def _items() -> rx.Component:
    columns = [
        Column("Item", _item),
        Column(f"Baseline: {ComparisonState.baseline.label}", lambda row: _side(row.baseline)),
        Column(f"Candidate: {ComparisonState.candidate.label}", lambda row: _side(row.candidate)),
    ]
    listed = section(
        "Items, worst first",
        rx.cond(
            ComparisonState.rows,
            table(ComparisonState.rows, columns, label="Items", key=lambda row: row.id),
            notice(ComparisonState.why_no_rows),
        ),
        pager(ComparisonState.paging),
        actions=[
            select_filter("Metric", "metric", ComparisonState.metrics, ComparisonState.metric),
            segments(ComparisonState.changes, label="Change"),
        ],
    )
    return rx.el.div(listed, id="items", class_name="items")


def _item(row: ItemRow) -> rx.Component:
    return rx.el.div(
        rx.cond(row.key, rx.el.code(row.key, class_name="item-key truncate")),
        text(row.input, lines=6),
        rx.cond(
            row.expected.body,
            rx.el.div(rx.el.small("Expected"), text(row.expected, lines=3), class_name="expected"),
        ),
        class_name="item-cell",
    )


def _side(side: Side) -> rx.Component:
    return rx.el.div(
        rx.el.div(
            badge(side.label),
            rx.el.span(side.score, class_name="figure"),
            rx.el.span(side.change, class_name="soft"),
            rx.cond(side.trace_href, rx.el.a("Trace", href=side.trace_href, class_name="link")),
            class_name="side-head",
        ),
        rx.el.div(text(side.error, lines=4), class_name="side-error"),
        text(side.output, lines=6),
        rx.el.div(text(side.explanation, lines=3), class_name="side-reason"),
        rx.cond(side.documents, folded(side.documents_title, documents(side.documents))),
        class_name="item-cell",
    )
