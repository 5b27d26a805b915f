"""Real samples to try an evaluator on: dataset items, experiments' outputs and recent traces."""

import uuid
from typing import Literal

from sqlmodel import Session, col

from opengrade_app.datasets.items import list_items
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.datasets.schemas import ItemListing, ItemView
from opengrade_app.errors import NotFound
from opengrade_app.evaluators.schemas import PreviewSample
from opengrade_app.experiments.answers import read_answers
from opengrade_app.experiments.service import get_experiment
from opengrade_app.experiments.trace_answers import read_traces
from opengrade_app.schemas import View
from opengrade_app.traces.listing import list_traces
from opengrade_app.traces.schemas import TraceListing

Source = Literal["dataset", "experiment", "traces"]

_RECENT_TRACES = 50


class RealSample(View):
    """`at` finds this sample again, and `previous` and `following` its neighbours."""

    sample: PreviewSample
    failure: str | None
    number: int
    total: int
    at: str
    previous: str | None
    following: str | None


def find_sample(
    session: Session, project_id: uuid.UUID, source: Source, source_id: str, at: str
) -> RealSample:
    """The first sample of a source if `at` is empty."""
    if source == "traces":
        return _from_traces(session, project_id, at)
    number = max(int(at), 1) if at.isdecimal() and len(at) < 8 else 1
    failure = None
    if source == "dataset":
        item, total = _item(session, project_id, source_id, number)
        output, context, metadata = item.actual_output, item.context, item.metadata
    else:
        experiment = get_experiment(session, source_id, project_id=project_id)
        item, total = _item(session, project_id, experiment.dataset_id, number)
        this_item = col(DatasetItem.id) == item.id
        answer = read_answers(session, experiment.id, experiment.dataset_id, this_item)[0]
        output, context, metadata = answer.sample.output, answer.context, answer.sample.metadata
        failure = answer.sample.failure
    return RealSample(
        sample=PreviewSample(
            input=item.input,
            output=None if failure else output,
            expected_output=item.expected_output,
            context=context if isinstance(context, dict | None) else {"documents": context},
            metadata=dict(metadata),
        ),
        failure=failure,
        number=number,
        total=total,
        at=str(number),
        previous=str(number - 1) if number > 1 else None,
        following=str(number + 1) if number < total else None,
    )


def _item(
    session: Session, project_id: uuid.UUID, dataset_id: uuid.UUID | str, number: int
) -> tuple[ItemView, int]:
    listing = ItemListing(limit=1, offset=number - 1)
    page = list_items(session, dataset_id, listing, project_id=project_id)
    if not page.items:
        raise NotFound(f"The dataset has no item {number:,}.")
    return page.items[0], page.total


def _from_traces(session: Session, project_id: uuid.UUID, trace_id: str) -> RealSample:
    listing = TraceListing(limit=_RECENT_TRACES, production_only=True)
    ids = [trace.trace_id for trace in list_traces(session, project_id, listing).items]
    # Newer traces may have pushed the one on screen out of the list.
    if trace_id and trace_id not in ids:
        ids.append(trace_id)
    index = ids.index(trace_id) if trace_id else 0
    trace = next(read_traces(session, project_id, ids[index : index + 1]), None)
    if trace is None:
        raise NotFound("There is no such trace." if ids else "This project has no traces yet.")
    question, answer = trace.exchange()
    output = None if answer["error"] else answer["output"]
    return RealSample(
        sample=PreviewSample(input=question, output=output, context=answer["context"]),
        failure=answer["error"],
        number=index + 1,
        total=len(ids),
        at=ids[index],
        previous=ids[index - 1] if index else None,
        following=ids[index + 1] if index + 1 < len(ids) else None,
    )
