from typing import Any

import reflex as rx

from pages.components.charts import dot_chart, histogram
from pages.components.content import text
from pages.components.diff import diff
from pages.components.fields import select
from pages.components.forms import export_links, select_filter
from pages.components.frame import page
from pages.components.gate import gate_panel
from pages.components.layout import empty_state, notice, page_header, section, segments, tabs
from pages.components.marks import badge, icon
from pages.components.results import baseline_history, output_cell, promote_dialog, question_cell
from pages.components.tables import Column, pager, table
from pages.components.verdicts import figure, footnotes, metrics_table, verdict_banner
from state.compared_items import ItemRow, Side
from state.comparison import ComparisonState, Contender
from state.comparison_tabs import Spread, SpreadRow, UsageRow
from state.frame import FrameState


@page(
    "/projects/[slug]/experiments/compare",
    title="Comparison",
    section="Experiments",
    state=ComparisonState,
)
def comparison() -> rx.Component:
    to_gate = rx.el.a("Run a gate", href=ComparisonState.gate_href, class_name="button primary")
    actions = rx.fragment(
        promote_dialog(ComparisonState, note=ComparisonState.gate.verdict.sentence),
        rx.cond((ComparisonState.gate_href != "") & (ComparisonState.tab != "gate"), to_gate),
    )
    panel = rx.match(
        ComparisonState.tab,
        ("distributions", _distributions()),
        ("slices", _slices()),
        ("config", _config()),
        ("usage", _usage()),
        (
            "gate",
            rx.fragment(
                gate_panel(ComparisonState.gate, subject=ComparisonState.promotion.name),
                baseline_history(ComparisonState.moves),
            ),
        ),
        _summary(),
    )
    return rx.fragment(
        page_header(
            "Comparison",
            parent=("Experiments", "/experiments"),
            actions=[rx.cond(ComparisonState.candidates, actions)],
        ),
        _pickers(),
        rx.cond(
            ComparisonState.candidates,
            rx.fragment(
                rx.el.div(rx.foreach(ComparisonState.candidates, _verdict), class_name="verdicts"),
                rx.el.div(_tabs(), panel, class_name="tabbed"),
            ),
            empty_state(
                "git-compare-arrows",
                "Choose two experiments",
                "Pick a baseline and a candidate above.",
            ),
        ),
    )


def _pickers() -> rx.Component:
    pickers, swap = ComparisonState.pickers, "Swap baseline and candidate"
    candidate = rx.fragment(
        rx.el.a(
            icon("arrow-left-right"),
            href=pickers.swap_href,
            aria_label=swap,
            title=swap,
            class_name="button quiet",
        ),
        select_filter("Candidate", "candidate", pickers.candidates, pickers.chosen),
    )
    addition = select(
        "Add a candidate",
        pickers.additions,
        value=pickers.chosen,
        on_change=lambda value: FrameState.refine({"candidate": value}),
    )
    return rx.el.div(
        select_filter("Baseline", "baseline", pickers.baselines, pickers.baseline),
        rx.cond(pickers.candidates, candidate),
        rx.cond(pickers.additions, rx.el.div(addition, class_name="addition")),
        class_name="actions pickers",
    )


def _verdict(candidate: Contender) -> rx.Component:
    def named(shown: Contender | Any) -> rx.Component:
        link = rx.el.a(shown.name, href=shown.href, class_name="link")
        return rx.fragment(link, rx.foreach(shown.aliases, badge))

    remove = rx.el.a(
        icon("x"),
        href=candidate.remove_href,
        aria_label=f"Remove {candidate.name}",
        title="Remove from the comparison",
        class_name="button quiet",
    )
    return verdict_banner(
        candidate.verdict,
        rx.cond(ComparisonState.focuses, remove),
        subject=rx.fragment(named(candidate), " against ", named(ComparisonState.baseline)),
    )


def _tabs() -> rx.Component:
    focus = select_filter("Details of", "focus", ComparisonState.focuses, ComparisonState.focus)
    return rx.el.div(
        tabs(ComparisonState.tabs, label="Comparison"),
        rx.cond(ComparisonState.focuses, focus),
        class_name="tab-row",
    )


def _metric_filter() -> rx.Component:
    chooser = select_filter("Metric", "metric", ComparisonState.metrics, ComparisonState.metric)
    return rx.cond(ComparisonState.metrics, chooser)


def _summary() -> rx.Component:
    exports = export_links(ComparisonState.export_href, of="metrics")
    return rx.fragment(
        metrics_table(ComparisonState.plot),
        rx.cond(
            ComparisonState.metrics,
            rx.fragment(
                rx.el.div(
                    rx.el.p(ComparisonState.sensitivity), *exports, class_name="actions sensitivity"
                ),
                _items(),
            ),
        ),
    )


def _items() -> rx.Component:
    compared = ComparisonState.compared
    columns = [
        Column("Item", lambda row: question_cell(row.question)),
        Column(f"Baseline: {ComparisonState.baseline.name}", _baseline_side),
        Column(f"Candidate: {ComparisonState.promotion.name}", _candidate_side),
    ]
    whole = rx.el.a(
        "Show all", href=compared.whole_href, prevent_scroll_reset=True, class_name="link"
    )
    listed = section(
        "Items, worst first",
        rx.cond(compared.slice, notice("Only items whose ", compared.slice, ". ", whole)),
        rx.cond(
            compared.rows,
            rx.fragment(
                table(compared.rows, columns, label="Items", key=lambda row: row.question.id),
                pager(compared.paging),
                rx.el.div(
                    rx.el.span("Every item that the filters keep", class_name="soft"),
                    *export_links(compared.export_href, of="items"),
                    class_name="actions",
                ),
            ),
            notice(compared.why_no_rows),
        ),
        actions=[
            _metric_filter(),
            rx.cond(compared.changes, segments(compared.changes, label="Change")),
            rx.cond(compared.views, segments(compared.views, label="View")),
        ],
    )
    return rx.el.div(listed, id="items", class_name="items")


def _baseline_side(row: ItemRow) -> rx.Component:
    return _side(row.baseline, text(row.baseline.output.text, lines=6))


def _candidate_side(row: ItemRow) -> rx.Component:
    shown = rx.cond(
        ComparisonState.compared.shows_diffs,
        diff(row.diff, same="The same output."),
        text(row.candidate.output.text, lines=6),
    )
    return _side(row.candidate, shown)


def _side(side: Side, shown: rx.Component) -> rx.Component:
    reason = rx.el.div(text(side.explanation, lines=3), class_name="side-reason")
    return output_cell(
        side.output,
        badge(side.label),
        rx.el.span(side.score, class_name="figure"),
        rx.el.span(side.change, class_name="soft"),
        body=rx.fragment(shown, reason),
    )


def _distributions() -> rx.Component:
    def row(shown: SpreadRow) -> rx.Component:
        return rx.el.div(
            rx.el.div(
                rx.el.span(shown.name, title=shown.name, class_name="truncate"),
                rx.el.span(shown.note, class_name="soft"),
            ),
            histogram(shown.histogram),
            data_baseline=shown.is_baseline,
            class_name="spread",
        )

    def card(spread: Spread) -> rx.Component:
        return rx.el.figure(
            rx.el.figcaption(rx.el.strong(spread.metric, class_name="truncate")),
            rx.foreach(spread.rows, row),
            aria_label=spread.metric,
            class_name="chart card",
        )

    return rx.cond(
        ComparisonState.spreads,
        rx.el.div(rx.foreach(ComparisonState.spreads, card), class_name="spreads"),
        notice("None of these experiments has current scores."),
    )


def _slices() -> rx.Component:
    slices = ComparisonState.slices
    return section(
        "Slices, worst first",
        rx.cond(
            slices.problem,
            notice(slices.problem),
            metrics_table(slices.plot, title="Slice", label="Slices"),
        ),
        actions=[
            rx.cond(
                slices.key_options, select_filter("Slice by", "by", slices.key_options, slices.key)
            ),
            _metric_filter(),
        ],
    )


def _config() -> rx.Component:
    config = ComparisonState.changes
    columns = [
        Column("Name", lambda row: row.key),
        Column("Baseline", lambda row: row.baseline, width="150px", is_numeric=True),
        Column("Candidate", lambda row: row.candidate, width="150px", is_numeric=True),
        Column("Difference", lambda row: row.difference, width="150px", is_numeric=True),
    ]
    same = "Both record the same params, version, dataset and git revision."
    return rx.fragment(
        section(
            "What changed from the baseline",
            rx.el.div(diff(config.diff, same=same), class_name="card padded"),
        ),
        rx.cond(
            config.logged,
            section("Logged metrics", table(config.logged, columns, label="Logged metrics")),
        ),
    )


def _usage() -> rx.Component:
    def name(row: UsageRow) -> rx.Component:
        return rx.el.div(
            rx.el.span(row.mark, data_baseline=row.mark == "B", class_name="dot-key"),
            rx.el.a(row.name, href=row.href, class_name="truncate"),
            class_name="experiment-name",
        )

    usage = ComparisonState.usage
    columns = [
        Column("Experiment", name),
        Column("Quality", lambda row: figure(row.quality), width="150px", is_numeric=True),
        Column("Cost per request", lambda row: figure(row.cost), width="150px", is_numeric=True),
        Column("p95 latency", lambda row: figure(row.latency), width="150px", is_numeric=True),
    ]
    return section(
        "What the quality costs",
        rx.cond(
            usage.charts,
            rx.el.div(
                rx.foreach(usage.charts, lambda chart: dot_chart(chart)), class_name="charts"
            ),
        ),
        table(usage.rows, columns, label="Cost and latency"),
        footnotes(usage.notes),
        actions=[_metric_filter()],
    )
