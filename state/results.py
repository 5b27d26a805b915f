"""What the pages of one experiment and of a comparison both say about results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from opengrade_app.comparison.schemas import ItemComparison
from opengrade_app.comparison.scores import full_name
from opengrade_app.evaluators.sample import sample_from
from opengrade_app.evaluators.verdict import Label
from opengrade_app.experiments.browse_schemas import ScoredItem
from opengrade_app.experiments.run_schemas import Totals
from opengrade_app.experiments.schemas import ExperimentStatus, ExperimentView
from opengrade_app.traces.schemas import DocumentView
from state import figures, links
from state.content import Document, Reader, Text
from state.parts import Badge

LABELS = {
    Label.PASS: Badge(label="Pass", tone="good"),
    Label.FAIL: Badge(label="Fail", tone="bad"),
    Label.ERROR: Badge(label="Grader error", tone="warning"),
    Label.SKIPPED: Badge(label="Skipped"),
    None: Badge(),
}
_STATUSES = {
    ExperimentStatus.CREATED: Badge(label="Not scored"),
    ExperimentStatus.RUNNING: Badge(label="Scoring", tone="busy"),
    ExperimentStatus.COMPLETED: Badge(label="Scored"),
    ExperimentStatus.FAILED: Badge(label="Failed", tone="bad"),
    ExperimentStatus.CANCELLED: Badge(label="Cancelled", tone="warning"),
}
_DOCUMENTS_SHOWN = 20


class OfMetric(Protocol):
    evaluator_name: str
    metric: str


class Answered(Protocol):
    actual_output: Any
    context: Any
    error: str | None
    trace_id: str | None


@dataclass(frozen=True, kw_only=True)
class Question:
    id: str
    key: str
    input: Text
    expected: Text


@dataclass(frozen=True, kw_only=True)
class Output:
    error: Text
    text: Text
    documents: list[Document]
    documents_title: str
    trace_href: str


def name_of(scored: OfMetric) -> str:
    return full_name((scored.evaluator_name, scored.metric))


def headline(totals: Totals) -> float | None:
    """A metric that gives only verdicts has no mean."""
    return totals.pass_rate if totals.mean_score is None else totals.mean_score


def status_of(experiment: ExperimentView, stale_evaluators: Sequence[str]) -> Badge:
    if stale_evaluators and experiment.status != ExperimentStatus.RUNNING:
        return Badge(label="Outputs changed", tone="warning")
    return _STATUSES[experiment.status]


def question_of(read: Reader, item: ScoredItem | ItemComparison) -> Question:
    return Question(
        id=str(item.dataset_item_id),
        key=item.key or "",
        input=read.text(item.input),
        expected=read.text(item.expected_output),
    )


def output_of(read: Reader, home: str, answer: Answered) -> Output:
    found = sample_from(context=answer.context).documents or []
    shown = found[:_DOCUMENTS_SHOWN]
    title = figures.counted(len(found), "document")
    return Output(
        error=read.text(answer.error),
        text=read.text(answer.actual_output),
        documents=[read.document(DocumentView.model_validate(document)) for document in shown],
        documents_title=title if shown == found else f"First {len(shown)} of {title}",
        trace_href=links.trace(home, answer.trace_id) if answer.trace_id else "",
    )
