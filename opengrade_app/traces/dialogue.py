"""What was asked and answered in each of several traces."""

import uuid
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select, tuple_
from sqlmodel import Session

from opengrade_app.traces import gist
from opengrade_app.traces.models import SPANS
from opengrade_app.traces.record import COLUMNS, LIGHT_COLUMNS, SpanRecord
from opengrade_app.traces.rollup import speaking_spans
from opengrade_app.traces.tree import arrange


class Exchange(NamedTuple):
    """Without the history that a chat application sends along with each question."""

    asked: str
    answered: str


def read_exchanges(
    session: Session, project_id: uuid.UUID, trace_ids: Sequence[str]
) -> dict[str, Exchange]:
    """Reads at most two payloads of each trace."""
    own = (SPANS.c.project_id == project_id, SPANS.c.trace_id.in_(trace_ids))
    spans: dict[str, list[SpanRecord]] = {trace_id: [] for trace_id in trace_ids}
    for row in session.execute(select(*SPANS.c[LIGHT_COLUMNS]).where(*own)):
        spans[row.trace_id].append(SpanRecord(*row))
    speakers = {trace_id: speaking_spans(arrange(found)) for trace_id, found in spans.items()}
    keys = [(span.trace_id, span.span_id) for pair in speakers.values() for span in pair if span]
    speaking = tuple_(SPANS.c.trace_id, SPANS.c.span_id).in_(keys)
    attributes = {
        (row.trace_id, row.span_id): SpanRecord(*row).attributes()
        for row in session.execute(select(*SPANS.c[COLUMNS]).where(*own, speaking))
    }
    return {
        trace_id: Exchange(
            gist.input_of(attributes[trace_id, asker.span_id]).said if asker else "",
            gist.output_of(attributes[trace_id, answerer.span_id]).said if answerer else "",
        )
        for trace_id, (asker, answerer) in speakers.items()
    }
