"""Two experiments compared: the verdict, and the items side by side."""

from collections import Counter
from dataclasses import dataclass

import reflex as rx

from opengrade_app.comparison.items import compare_items
from opengrade_app.comparison.schemas import (
    CompareOptions,
    Comparison,
    ItemComparison,
    ItemQuery,
    ItemSide,
    MetricComparison,
    Status,
)
from opengrade_app.comparison.service import compare
from opengrade_app.comparison.wording import amount
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.sample import sample_from
from opengrade_app.evaluators.verdict import Label
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.experiments.service import get_experiment, list_experiments
from opengrade_app.schemas import Listing
from opengrade_app.traces.schemas import DocumentView
from state import figures, links
from state.address import Address
from state.calls import call
from state.content import Document, Reader, Text
from state.frame import FrameState, PageState
from state.parts import Badge, Choice, Option, Paging, choices, numbered_paging
from state.verdicts import Verdict, title_of, verdict_of

_PAGE_SIZE = 20
_EXPERIMENTS_OFFERED = 200
_DOCUMENTS_SHOWN = 20
_LABELS = {
    Label.PASS: Badge(label="Pass", tone="good"),
    Label.FAIL: Badge(label="Fail", tone="bad"),
    Label.ERROR: Badge(label="Grader error", tone="warning"),
    Label.SKIPPED: Badge(label="Skipped"),
    None: Badge(),
}
_CHANGES = {Status.REGRESSION: "worse", Status.IMPROVED: "better"}


@dataclass(frozen=True, kw_only=True)
class Side:
    label: Badge
    score: str
    change: str
    explanation: Text
    error: Text
    output: Text
    documents: list[Document]
    documents_title: str
    trace_href: str


@dataclass(frozen=True, kw_only=True)
class ItemRow:
    id: str
    key: str
    input: Text
    expected: Text
    baseline: Side
    candidate: Side


class ComparisonState(PageState, FrameState):
    experiments: rx.Field[list[Option]] = rx.field(default_factory=list)
    baseline: rx.Field[Option] = rx.field(default_factory=Option)
    candidate: rx.Field[Option] = rx.field(default_factory=Option)
    swap_href: rx.Field[str] = rx.field("")
    verdict: rx.Field[Verdict] = rx.field(default_factory=Verdict)
    metric: rx.Field[str] = rx.field("")
    metrics: rx.Field[list[Option]] = rx.field(default_factory=list)
    changes: rx.Field[list[Choice]] = rx.field(default_factory=list)
    rows: rx.Field[list[ItemRow]] = rx.field(default_factory=list)
    why_no_rows: rx.Field[str] = rx.field("")
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)

    async def _show(self, address: Address) -> None:
        self.baseline = await self._chosen(address.get("baseline"))
        self.candidate = await self._chosen(address.get("candidate"))
        recent = await call(list_experiments, self._project_id, Listing(limit=_EXPERIMENTS_OFFERED))
        offered = [*(_option(experiment) for experiment in recent), self.baseline, self.candidate]
        self.experiments = _distinct(offered)
        baseline, candidate = self.baseline.value, self.candidate.value
        self.swap_href = address.refined({"baseline": candidate, "candidate": baseline})
        self.verdict, self.metrics = Verdict(), []
        if not (baseline and candidate):
            return
        comparison = await call(
            compare, candidate, baseline, CompareOptions(), project_id=self._project_id
        )
        self.verdict = verdict_of(comparison, self.project.href)
        self.metrics = [
            Option(label=metric.name, value=metric.name) for metric in comparison.metrics
        ]
        if comparison.metrics:
            await self._show_items(address, comparison)

    async def _chosen(self, experiment_id: str) -> Option:
        if not experiment_id:
            return Option(label="Choose…", value="")
        return _option(await call(get_experiment, experiment_id, project_id=self._project_id))

    async def _show_items(self, address: Address, comparison: Comparison) -> None:
        by_name = {
            m.name: m for m in (*comparison.regressions, *comparison.improved, *comparison.metrics)
        }
        self.metric = address.choice("metric", *by_name)
        counts = _change_counts(by_name[self.metric])
        labels = {"": "All"} | {change: change.capitalize() for change in counts}
        self.changes = choices(address, "change", labels, counts)
        query = ItemQuery.model_validate(
            {
                "metric": self.metric,
                "change": address.choice("change", *labels) or None,
                "limit": _PAGE_SIZE,
                "offset": (address.page_number - 1) * _PAGE_SIZE,
            }
        )
        pair = comparison.experiment_id, comparison.baseline_experiment_id
        try:
            page = await call(compare_items, *pair, query, project_id=self._project_id)
        except Invalid as refusal:
            self.rows, self.paging, self.why_no_rows = [], Paging(), str(refusal)
            return
        self.rows = [_row(Reader(address), self.project.href, item) for item in page.items]
        self.paging = numbered_paging(
            address, page_size=_PAGE_SIZE, total=page.total, anchor="#items"
        )
        self.why_no_rows = "There are no such items."


def _option(experiment: ExperimentView) -> Option:
    return Option(label=title_of(experiment), value=str(experiment.id))


def _distinct(options: list[Option]) -> list[Option]:
    """Runs from CI often share a name, and the end of the id tells them apart."""
    labels = {option.value: option.label for option in options}
    uses = Counter(labels.values())
    return [
        Option(label=label if uses[label] == 1 else f"{label} ({value[-6:]})", value=value)
        for value, label in labels.items()
    ]


def _change_counts(metric: MetricComparison) -> dict[str, int]:
    counts = {"broken": metric.n_broken, "fixed": metric.n_fixed}
    # For a score that is only ever pass or fail, these would be the same two lists again.
    if (metric.n_worse, metric.n_better) != (metric.n_broken, metric.n_fixed):
        counts |= {"worse": metric.n_worse, "better": metric.n_better}
    return counts | {"tied": metric.n_tied}


def _row(read: Reader, home: str, item: ItemComparison) -> ItemRow:
    change = _CHANGES.get(item.status)
    moved = f"{change} by {amount(abs(item.delta))}" if change and item.delta else ""
    return ItemRow(
        id=str(item.dataset_item_id),
        key=item.key or "",
        input=read.text(item.input),
        expected=read.text(item.expected_output),
        baseline=_side(read, home, item.baseline, ""),
        candidate=_side(read, home, item.candidate, moved),
    )


def _side(read: Reader, home: str, side: ItemSide, change: str) -> Side:
    found = sample_from(context=side.context).documents or []
    shown = found[:_DOCUMENTS_SHOWN]
    title = figures.counted(len(found), "document")
    return Side(
        label=_LABELS[side.label],
        score="" if side.score is None else amount(side.score),
        change=change,
        explanation=read.text(side.explanation),
        error=read.text(side.error),
        output=read.text(side.actual_output),
        documents=[read.document(DocumentView.model_validate(document)) for document in shown],
        documents_title=title if shown == found else f"First {len(shown)} of {title}",
        trace_href=links.trace(home, side.trace_id) if side.trace_id else "",
    )
