from typing import Any

import reflex as rx

from pages.components.charts import histogram
from pages.components.content import text
from pages.components.fields import check_field, select_field
from pages.components.forms import button, export_links, search_filter, select_filter
from pages.components.frame import page
from pages.components.layout import notice, page_header, problem, section, segments, tabs, warning
from pages.components.library import for_writers, parts
from pages.components.marks import badge, facts, icon, progress
from pages.components.results import (
    baseline_history,
    delete_dialog,
    output_cell,
    promote_dialog,
    question_cell,
)
from pages.components.tables import Column, pager, table
from pages.components.widgets import action_form, every, local_time
from state.experiment import SCORE, START, ExperimentState
from state.experiment_items import Attempt, Mark, ScoredRow
from state.experiment_summary import Count, MetricCard, RunRow


@page(
    "/projects/[slug]/experiments/[experiment_id]",
    title="Experiment",
    section="Experiments",
    state=ExperimentState,
)
def experiment() -> rx.Component:
    heading = ExperimentState.heading
    actions = [
        for_writers(delete_dialog(heading.name, ExperimentState.delete)),
        promote_dialog(ExperimentState),
        for_writers(_score_dialog()),
        rx.cond(
            ExperimentState.cards,
            rx.el.a("Compare", href=heading.compare_href, class_name="button primary"),
        ),
    ]
    exports = export_links(f"/api/v1/experiments/{ExperimentState.shown_id}/export?format=")
    dataset = rx.el.a(heading.dataset, href=heading.dataset_href, class_name="link")
    return rx.fragment(
        page_header(
            heading.name, lead=heading.lead, parent=("Experiments", "/experiments"), actions=actions
        ),
        rx.el.div(
            rx.el.div(rx.foreach(heading.badges, badge), class_name="actions"),
            facts(
                heading.facts,
                rx.el.div(rx.el.dt("Created"), rx.el.dd(local_time(heading.created_at))),
                rx.el.div(rx.el.dt("Dataset"), rx.el.dd(dataset)),
            ),
            class_name="experiment-facts",
        ),
        rx.foreach(ExperimentState.warnings, warning),
        rx.cond(ExperimentState.under_way, _under_way()),
        rx.cond(
            ExperimentState.cards,
            rx.el.div(rx.foreach(ExperimentState.cards, _card), class_name="metric-cards"),
        ),
        rx.el.div(
            rx.el.div(
                tabs(ExperimentState.tabs, label="Experiment"),
                rx.el.div(*exports, class_name="actions"),
                class_name="tab-row",
            ),
            rx.cond(ExperimentState.tab == "items", _items(), _details()),
            id="items",
            class_name="tabbed",
        ),
        every(2, ExperimentState.poll),
    )


def _score_dialog() -> rx.Component:
    scorers, costs = ExperimentState.scorers, ExperimentState.costs
    usual: Any = scorers.usual
    evaluators = rx.foreach(
        scorers.evaluators,
        lambda option: check_field(
            option.label,
            "evaluators[]",
            value=option.value,
            default_checked=usual.contains(option.value),
        ),
    )
    expected = rx.el.div(
        rx.el.h3("Expected cost"),
        rx.el.dl(rx.foreach(costs, lambda c: rx.el.div(rx.el.dt(c.label), rx.el.dd(c.value)))),
        role="status",
        class_name="costs",
    )
    form = action_form(
        select_field(
            "Metrics set",
            "metrics_set_id",
            scorers.metrics_sets,
            none="None",
            default_value=scorers.usual_set,
        ),
        rx.el.fieldset(
            rx.el.legend("Evaluators"),
            rx.el.div(evaluators, class_name="checks grid"),
            class_name="fields",
        ),
        rx.cond(costs, expected),
        problem(SCORE),
        rx.el.div(
            rx.dialog.close(button("Cancel")),
            button(
                rx.cond(costs, "Start scoring", "Continue"),
                look="primary",
                type="submit",
                value=rx.cond(costs, START, ""),
            ),
            class_name="actions",
        ),
        on_action=ExperimentState.score,
    )
    return rx.dialog.root(
        rx.dialog.trigger(button(icon("play"), "Score")),
        rx.dialog.content(
            rx.dialog.title("Score this experiment", custom_attrs={"as": "h2"}),
            rx.dialog.description(
                "Code checks are free and start at once. With a judge, you see the cost first."
            ),
            form,
            class_name="dialog wide",
        ),
        open=ExperimentState.open_dialog == SCORE,
        on_open_change=ExperimentState.toggle_scoring,
    )


def _under_way() -> rx.Component:
    columns = [
        Column("Evaluator", _evaluator),
        Column("Progress", lambda run: progress(run.percent_done, 100, label=run.done)),
        Column("Spend", lambda run: run.spend, is_numeric=True),
    ]
    return section(
        "Scoring",
        table(ExperimentState.under_way, columns, label="Scoring"),
        actions=[for_writers(button("Cancel scoring", on_click=ExperimentState.cancel))],
    )


def _evaluator(run: RunRow) -> rx.Component:
    link = rx.el.a(run.evaluator, href=run.href, class_name="metric-name")
    return rx.fragment(link, rx.el.small(run.model))


def _card(card: MetricCard) -> rx.Component:
    def count(shown: Count) -> rx.Component:
        tone = rx.cond(shown.is_warning, "warning", "neutral")
        return rx.el.a(shown.label, href=shown.href, data_tone=tone, class_name="badge")

    return rx.el.figure(
        rx.el.figcaption(
            rx.el.a(card.name, href=card.href, title=card.name, class_name="truncate")
        ),
        rx.el.div(
            rx.el.span(card.value, class_name="stat-value"),
            rx.foreach(card.counts, count),
            class_name="actions",
        ),
        rx.el.span(card.note),
        histogram(card.histogram),
        aria_label=card.name,
        class_name="chart card metric-card",
    )


def _items() -> rx.Component:
    scored = ExperimentState.scored
    columns = [
        Column("Item", lambda row: question_cell(row.question), width="30%"),
        Column("Output and scores", _attempts),
    ]
    any_score = rx.el.a(
        "Show all", href=scored.any_score_href, prevent_scroll_reset=True, class_name="link"
    )
    filters = rx.fragment(
        segments(scored.filters, label="Label"),
        select_filter("Metric", "metric", scored.metrics, scored.metric),
        select_filter("Order", "order", scored.orders, scored.order),
    )
    return rx.el.div(
        rx.el.div(
            rx.cond(ExperimentState.cards, filters),
            search_filter("Search items", "search", scored.search),
            class_name="actions item-filters",
        ),
        rx.cond(scored.score_range, notice("Only scores ", scored.score_range, ". ", any_score)),
        rx.cond(
            scored.rows,
            table(scored.rows, columns, label="Items", key=lambda row: row.question.id),
            notice("There are no such items."),
        ),
        pager(scored.paging),
        class_name="section items",
    )


def _attempts(row: ScoredRow) -> rx.Component:
    def attempt(shown: Attempt) -> rx.Component:
        return rx.el.div(
            output_cell(shown.output, rx.cond(shown.title, rx.el.span(shown.title))),
            rx.el.div(rx.foreach(shown.marks, _mark), class_name="marks"),
            class_name="attempt",
        )

    return rx.fragment(rx.foreach(row.attempts, attempt), rx.el.small(row.note))


def _mark(mark: Mark) -> rx.Component:
    head = (
        rx.el.span(mark.metric, title=mark.metric, class_name="truncate"),
        rx.el.span(mark.score, class_name="figure truncate"),
        badge(mark.label),
    )
    explained = rx.el.details(
        rx.el.summary(*head, class_name="mark"),
        rx.el.div(text(mark.explanation, lines=3), class_name="side-reason"),
        open=mark.is_open,
        class_name="folded",
    )
    return rx.cond(mark.explanation.body, explained, rx.el.div(*head, class_name="mark"))


def _details() -> rx.Component:
    columns = [
        Column("Evaluator", _evaluator),
        Column("Status", lambda run: badge(run.status), width="130px"),
        Column("Items", lambda run: run.done, width="150px", is_numeric=True),
        Column("Spend", lambda run: run.spend, width="220px", is_numeric=True),
        Column("Started", lambda run: local_time(run.created_at), width="150px", is_numeric=True),
    ]
    return rx.fragment(
        rx.cond(
            ExperimentState.details,
            rx.el.div(parts(ExperimentState.details), class_name="card padded described"),
            notice("No params, logged metrics or git revision were recorded."),
        ),
        rx.cond(
            ExperimentState.runs,
            section("Runs", table(ExperimentState.runs, columns, label="Runs")),
        ),
        baseline_history(ExperimentState.moves),
    )
