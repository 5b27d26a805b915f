"""A trace's spans as rows on one time axis."""

from dataclasses import dataclass
from datetime import timedelta

from opengrade_app.traces.schemas import SpanOutline, SpanSummary, TraceOutline
from state import charts, figures

_MILLISECOND = timedelta(milliseconds=1)


@dataclass(frozen=True, kw_only=True)
class SpanRow:
    id: str
    depth: int
    name: str
    kind: str
    duration: str
    left: float
    width: float
    failed: bool
    lacks_parent: bool


def waterfall(trace: TraceOutline) -> tuple[list[SpanRow], list[str]]:
    """The rows and the labels of their axis."""
    start = min(span.start_time for span in trace.spans)
    length = (max(span.end_time or span.start_time for span in trace.spans) - start) / _MILLISECOND
    ids = {span.span_id for span in trace.spans}

    def row(span: SpanOutline) -> SpanRow:
        return SpanRow(
            id=span.span_id,
            depth=span.depth,
            name=span.name or "Unnamed",
            kind=kind_label(span),
            duration=figures.duration(span.duration_ms),
            left=charts.share((span.start_time - start) / _MILLISECOND, length),
            width=charts.share(span.duration_ms, length),
            failed=span.status == "error",
            lacks_parent=span.parent_span_id is not None and span.parent_span_id not in ids,
        )

    return list(map(row, trace.spans)), ["0", figures.duration(max(length, 0))]


def kind_label(span: SpanSummary) -> str:
    return {"LLM": "LLM", "UNKNOWN": "Span"}.get(span.kind, span.kind.capitalize())
