"""One trace: whole, as an outline, or a span at a time."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, Row, Table, Text, func, literal, select, true
from sqlmodel import Session

from opengrade_app.errors import NotFound
from opengrade_app.traces import gist
from opengrade_app.traces.models import SPANS, TRACES
from opengrade_app.traces.reading import read_content
from opengrade_app.traces.record import (
    COLUMNS,
    LIGHT_COLUMNS,
    WHOLE_TRACE,
    SpanRecord,
    canonical_id,
)
from opengrade_app.traces.rollup import merged_metadata, milliseconds, speaking_spans
from opengrade_app.traces.schemas import SpanContent, SpanSummary, TraceDetail, TraceOutline
from opengrade_app.traces.tree import Node, arrange

_SUMMARY_FIELDS = [field for field in SpanSummary.model_fields if field in COLUMNS]


def get_trace(session: Session, project_id: uuid.UUID, trace_id: str) -> TraceDetail:
    return _detail(*_load(session, project_id, trace_id, COLUMNS))


def get_traces(
    session: Session, project_id: uuid.UUID, trace_ids: Sequence[str]
) -> list[TraceDetail]:
    """Those of the traces that exist, in the order given."""

    def rows_of(table: Table, columns: Sequence[str]) -> Sequence[Row[Any]]:
        wanted = func.unnest(literal(list(trace_ids), ARRAY(Text))).table_valued("id")
        wanted = wanted.render_derived()
        own = select(*table.c[tuple(columns)]).filter_by(
            project_id=project_id, trace_id=wanted.c.id
        )
        # OFFSET 0 keeps this to one index look-up for each id.
        found = own.offset(0).lateral()
        return session.execute(select(found).select_from(wanted.join(found, true()))).all()

    traces = {row.trace_id: row for row in rows_of(TRACES, TRACES.c.keys())}
    spans = defaultdict(list)
    for row in rows_of(SPANS, COLUMNS):
        spans[row.trace_id].append(row)
    return [
        _detail(*_arranged(traces[each], spans[each]))
        for each in trace_ids
        if spans[each] and each in traces
    ]


def _detail(trace: dict[str, Any], nodes: list[Node]) -> TraceDetail:
    asker, answerer = speaking_spans(nodes)
    trace["input"] = asker and gist.input_of(asker.attributes()).value
    trace["output"] = answerer and gist.output_of(answerer.attributes()).value
    trace["spans"] = [{**_outline(node), **read_content(node.span.payload)} for node in nodes]
    return TraceDetail.model_validate(trace)


def get_outline(session: Session, project_id: uuid.UUID, trace_id: str) -> TraceOutline:
    """Reads no payload, so it is quick however much the spans carry."""
    trace, nodes = _load(session, project_id, trace_id, LIGHT_COLUMNS)
    asker, answerer = speaking_spans(nodes)
    trace["input_span_id"] = asker and asker.span_id
    trace["output_span_id"] = answerer and answerer.span_id
    trace["spans"] = [_outline(node) for node in nodes]
    return TraceOutline.model_validate(trace)


def last_change(session: Session, project_id: uuid.UUID, trace_id: str) -> datetime | None:
    """None if there is no such trace."""
    return session.scalar(select(TRACES.c.updated_at).filter_by(**_key(project_id, trace_id)))


def get_span_summary(
    session: Session, project_id: uuid.UUID, trace_id: str, span_id: str
) -> SpanSummary:
    key = _key(project_id, trace_id)
    query = select(*SPANS.c[LIGHT_COLUMNS]).filter_by(**key, span_id=canonical_id(span_id))
    if (row := session.execute(query).first()) is None:
        raise _no_span(trace_id, span_id)
    span = SpanRecord(*row)
    _end_with_trace(span, session.scalar(select(TRACES.c.end_time).filter_by(**key)))
    return SpanSummary.model_validate(_summary(span))


def get_span(
    session: Session, project_id: uuid.UUID, trace_id: str, span_id: str, *, clip: int | None = None
) -> SpanContent:
    """What one span carried. With `clip`, longer text is cut there and `clipped` says so."""
    blob = session.scalar(
        select(SPANS.c.payload).filter_by(
            **_key(project_id, trace_id), span_id=canonical_id(span_id)
        )
    )
    if blob is None:
        raise _no_span(trace_id, span_id)
    return SpanContent.model_validate(read_content(blob, clip=clip))


def _no_span(trace_id: str, span_id: str) -> NotFound:
    return NotFound(f"There is no span {span_id} in a trace {trace_id} in this project.")


def _key(project_id: uuid.UUID, trace_id: str) -> dict[str, Any]:
    return {"project_id": project_id, "trace_id": canonical_id(trace_id)}


def _load(
    session: Session, project_id: uuid.UUID, trace_id: str, columns: tuple[str, ...]
) -> tuple[dict[str, Any], list[Node]]:
    key = _key(project_id, trace_id)
    trace = session.execute(select(TRACES).filter_by(**key)).first()
    if trace is None:
        raise NotFound(f"There is no trace with the id {trace_id} in this project.")
    return _arranged(trace, session.execute(select(*SPANS.c[columns]).filter_by(**key)).all())


def _arranged(trace: Row[Any], spans: Sequence[Row[Any]]) -> tuple[dict[str, Any], list[Node]]:
    nodes = arrange(SpanRecord(*row) for row in spans)
    for span, _, _ in nodes:
        _end_with_trace(span, trace.end_time)
    return {**trace._asdict(), "metadata": merged_metadata([node.span for node in nodes])}, nodes


def _end_with_trace(span: SpanRecord, trace_end: datetime | None) -> None:
    if span.kind == WHOLE_TRACE and span.end_time is None and trace_end:
        span.end_time = max(span.start_time, trace_end)


def _summary(span: SpanRecord) -> dict[str, Any]:
    fields = {field: getattr(span, field) for field in _SUMMARY_FIELDS}
    return {**fields, "duration_ms": milliseconds(span.start_time, span.end_time)}


def _outline(node: Node) -> dict[str, Any]:
    parent = None if node.is_root else node.span.parent_span_id
    return {**_summary(node.span), "parent_span_id": parent, "depth": node.depth}
