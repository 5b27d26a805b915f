"""What counts as the application's answer to an item: its output, its trace, or the item's own."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, true
from sqlmodel import Session, col, select

from opengrade_app.datasets.models import DatasetItem
from opengrade_app.evaluators.sample import Sample, sample_from
from opengrade_app.experiments.models import ExperimentOutput
from opengrade_app.llm.occasion import Subject


@dataclass(frozen=True, slots=True)
class Answer:
    """One repeat of one item. An item with no output has a repeat 0 that failed."""

    item_id: uuid.UUID
    position: int
    repeat: int
    context: Any
    trace_id: str | None
    sample: Sample


def read_answers(
    session: Session,
    experiment_id: uuid.UUID,
    dataset_id: uuid.UUID,
    *conditions: ColumnElement[bool],
    limit: int | None = None,
) -> list[Answer]:
    """Every repeat of the first `limit` items that meet the conditions, in the dataset's order."""
    item, output = DatasetItem, ExperimentOutput
    item_columns: list[Any] = [item.id, item.position, item.input, item.expected_output]
    item_columns += [item.actual_output, item.context, item.meta]
    items = (
        select(*item_columns)
        .where(item.dataset_id == dataset_id, *conditions)
        .order_by(col(item.position))
        .limit(limit)
        .subquery()
    )
    output_columns: list[Any] = [output.repeat, output.actual_output, output.context, output.meta]
    output_columns += [output.error, output.trace_id, output.from_trace]
    # An index probe for each item. A join, planned before a bulk upload has been analysed, can
    # read all of the experiment's outputs for every batch.
    outputs = (
        select(*output_columns)
        .where(output.experiment_id == experiment_id, output.dataset_item_id == items.c.id)
        .order_by(col(output.repeat))
        .lateral()
    )
    rows = session.execute(select(items, outputs).select_from(items.outerjoin(outputs, true())))
    return sorted(map(_answer, rows), key=lambda answer: (answer.position, answer.repeat))


def with_trace(
    output: Any, context: Any, error: str | None, from_trace: Mapping[str, Any] | None
) -> tuple[Any, Any, str | None]:
    """The caller's output, context and error, with what they leave out taken from the trace."""
    if from_trace is None:
        return output, context, error
    context = {**from_trace["context"], **(context or {})}
    if output is None and error is None:
        return from_trace["output"], context, from_trace["error"]
    return output, context, error


def _answer(row: Any) -> Answer:
    item_id, position, question, expected, item_output, item_context, item_metadata = row[:7]
    repeat, output, context, metadata, error, trace_id, from_trace = row[7:]
    output, context, error = with_trace(output, context, error, from_trace)
    # An output that names a trace is that trace's to answer, even before it arrives.
    if output is None and not error and trace_id is None:
        output = item_output
        context = item_context if context is None else context
    if not error and output is None and not context:
        awaited = trace_id is not None and from_trace is None
        error = f"The trace {trace_id} has not arrived." if awaited else "There is no output."
    context = _with_given_documents(context, item_context)
    sample = sample_from(
        input=question,
        output=output,
        expected=expected,
        context=context,
        # The item's keys win, so that an output cannot bring its own expected documents.
        metadata={**metadata, **item_metadata} if metadata else item_metadata,
        failure=error or None,
        subject=Subject(dataset_item_id=item_id, repeat=repeat or 0),
    )
    return Answer(item_id, position, repeat or 0, context, trace_id, sample)


def _with_given_documents(context: Any, item_context: Any) -> Any:
    if context is None:
        return item_context
    documents = item_context.get("documents") if isinstance(item_context, dict) else item_context
    if documents is None or not isinstance(context, dict):
        return context
    return {"documents": documents, **context}
