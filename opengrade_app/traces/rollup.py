"""Computes a trace from its spans. The result depends on which spans there are, not their order."""

import math
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from opengrade_app import jsontext, limits
from opengrade_app.traces import gist, terms
from opengrade_app.traces.record import FOR_TRACE, WHOLE_TRACE, SpanRecord
from opengrade_app.traces.tree import Node

_MILLISECOND = timedelta(milliseconds=1)
# A billionth of a cent: enough for any price, without the noise of adding floats.
COST_DIGITS = 11
# Steps that prepare or check an answer, and whose output is never the answer.
_ASIDES = frozenset(("EMBEDDING", "RETRIEVER", "RERANKER", "GUARDRAIL", "EVALUATOR", "EVENT"))


@dataclass(slots=True, kw_only=True)
class TraceRecord:
    """A row of `traces`, apart from the time at which the database stores it."""

    project_id: uuid.UUID
    trace_id: str
    name: str
    status: str
    start_time: datetime
    end_time: datetime | None
    duration_ms: float | None
    root_ended: bool
    n_spans: int
    n_unpriced: int
    prompt_tokens: int | None
    completion_tokens: int | None
    total_tokens: int | None
    cost_usd: float | None
    environment: str | None
    version: str | None
    user_id: str | None
    session_id: str | None
    experiment_id: uuid.UUID | None
    dataset_item_id: uuid.UUID | None
    repeat: int | None
    tags: list[str]
    metadata_keys: list[str]
    labels: list[int]
    input: str | None
    output: str | None


class RolledUp(NamedTuple):
    trace: TraceRecord
    words: str


def roll_up(project_id: uuid.UUID, nodes: list[Node]) -> RolledUp:
    """Only the payloads of the `speaking_spans` are read. The rest comes from columns."""
    spans = [node.span for node in nodes]
    start = min(span.start_time for span in spans)
    end = max((span.end_time for span in spans if span.end_time), default=None)
    used = _lowest_reports(nodes, [span.total_tokens for span in spans])
    costs, n_unpriced = _costs(nodes, used)
    tags = sorted({tag for span in spans for tag in span.tags or ()})[: limits.TRACE_TAGS]
    metadata = _filterable(merged_metadata(spans))
    asker, answerer = speaking_spans(nodes)
    asked = gist.input_of(asker.attributes()) if asker else gist.Gist()
    answered = gist.output_of(answerer.attributes()) if answerer else gist.Gist()
    failed = [span for span in spans if span.status == "error"]
    trace = TraceRecord(
        project_id=project_id,
        trace_id=spans[0].trace_id,
        name=_name(spans)[: limits.TRACE_FIELD_CHARACTERS],
        status="error" if failed else "ok",
        start_time=start,
        end_time=end,
        duration_ms=milliseconds(start, end),
        root_ended=_root_ended(nodes, is_answered=answerer is not None),
        n_spans=len(spans),
        n_unpriced=n_unpriced,
        prompt_tokens=_sum(spans[position].prompt_tokens for position in used),
        completion_tokens=_sum(spans[position].completion_tokens for position in used),
        total_tokens=_sum(spans[position].total_tokens for position in used),
        cost_usd=round(math.fsum(costs), COST_DIGITS) if costs else None,
        environment=_first(spans, "environment"),
        version=_first(spans, "version"),
        user_id=_first(spans, "user_id"),
        session_id=_first(spans, "session_id"),
        experiment_id=_first(spans, "experiment_id"),
        dataset_item_id=_first(spans, "dataset_item_id"),
        repeat=_first(spans, "repeat"),
        tags=tags,
        metadata_keys=[key[: limits.TRACE_FIELD_CHARACTERS] for key in metadata],
        labels=[
            *(terms.tag_label(project_id, tag) for tag in tags),
            *(terms.metadata_label(project_id, key, value) for key, value in metadata.items()),
        ],
        input=asked.preview,
        output=answered.preview,
    )
    about = [trace.name, trace.user_id, trace.session_id, *tags, *metadata.values()]
    about += (span.status_message for span in failed)
    texts = [" ".join(map(jsontext.as_text, about)), asked.text, answered.text]
    return RolledUp(trace, terms.indexed_words(project_id, texts, trace.labels))


def speaking_spans(nodes: list[Node]) -> tuple[SpanRecord | None, SpanRecord | None]:
    """The spans whose input and output stand for the trace's.

    One that states the trace's, else the root's. Otherwise the first input and the last output
    nearest the top. An output from below the input's level is an inner step's, so it is not taken.
    """
    askers = [node for node in nodes if node.span.input_rank]
    asker = min(askers, key=lambda node: (-node.span.input_rank, _level(node)), default=None)
    answerers = [node for node in reversed(nodes) if node.span.output_rank]
    answerer = min(answerers, key=_answer_order, default=None)
    if asker and answerer and answerer.span.output_rank != FOR_TRACE:
        is_inner = _level(answerer) > _level(asker) and not _is_aside(asker)
        answerer = None if is_inner else answerer
    return (asker.span if asker else None), (answerer.span if answerer else None)


def merged_metadata(spans: list[SpanRecord]) -> dict[str, Any]:
    """All the spans' metadata, with the model and provider. A span nearer the root wins."""
    merged: dict[str, Any] = {}
    for span in spans:
        for key, value in (span.metadata or {}).items():
            merged.setdefault(key, value)
    # An embedding call often comes first, but it is not the model that answered.
    callers = [span for span in spans if span.model or span.provider]
    if caller := min(callers, key=lambda span: span.kind != "LLM", default=None):
        for key, value in (("model", caller.model), ("provider", caller.provider)):
            if value:
                merged.setdefault(key, value)
    return merged


def milliseconds(start: datetime, end: datetime | None) -> float | None:
    return None if end is None else (end - start) / _MILLISECOND


def _name(spans: list[SpanRecord]) -> str:
    return _first(spans, "trace_name") or next((span.name for span in spans if span.name), "")


def _root_ended(nodes: list[Node], *, is_answered: bool) -> bool:
    """A whole trace's record seldom has an end: it is over once answered, with no span open."""
    root, *others = nodes
    if root.span.kind == WHOLE_TRACE and root.span.end_time is None:
        return is_answered and all(node.span.end_time for node in others)
    return root.is_root and root.span.end_time is not None


def _level(node: Node) -> tuple[int, bool]:
    return node.depth, not node.is_root


def _is_aside(node: Node) -> bool:
    return node.span.kind in _ASIDES and not node.is_root


def _answer_order(node: Node) -> tuple[object, ...]:
    return -node.span.output_rank, _is_aside(node), _level(node)


def _lowest_reports(nodes: list[Node], figures: Sequence[float | None]) -> list[int]:
    """Positions of the spans that report a figure, less those that repeat their descendants'."""
    repeats: set[int | None] = set()
    lowest = []
    for position in reversed(range(len(nodes))):
        figure, parent = figures[position], nodes[position].parent
        if position in repeats:
            repeats.add(parent)
        elif figure is not None:
            lowest.append(position)
            if figure:
                repeats.add(parent)
    return lowest


def _costs(nodes: list[Node], used: list[int]) -> tuple[list[float], int]:
    """The costs to add up, and how many calls have none.

    A cost that a span states covers the spans below it, so our estimates for those are left out.
    """
    stated = [None if node.span.cost_is_estimate else node.span.cost_usd for node in nodes]
    counted = _lowest_reports(nodes, stated)
    covered: set[int | None] = {position for position in counted if stated[position]}
    if covered:
        for position, node in enumerate(nodes):
            if node.parent in covered:
                covered.add(position)
    rest = [nodes[position].span for position in used if position not in covered]
    costs = [stated[position] or 0 for position in counted]
    costs += (span.cost_usd or 0 for span in rest if span.cost_is_estimate)
    return costs, sum(bool(span.total_tokens) and span.cost_usd is None for span in rest)


def _filterable(metadata: dict[str, Any]) -> dict[str, Any]:
    scalars = (pair for pair in metadata.items() if isinstance(pair[1], str | int | float))
    return dict(islice(scalars, limits.TRACE_METADATA_KEYS))


def _first(spans: list[SpanRecord], field: str) -> Any:
    for span in spans:
        if (value := getattr(span, field)) is not None:
            return value
    return None


def _sum(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None
