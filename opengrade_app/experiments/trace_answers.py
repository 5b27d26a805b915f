"""Reads an application's answer out of a stored trace."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import ARRAY, String, func, literal, select, true
from sqlmodel import Session

from opengrade_app.traces import gist
from opengrade_app.traces.models import SPANS, TRACES
from opengrade_app.traces.reading import read_content
from opengrade_app.traces.record import COLUMNS, SpanRecord
from opengrade_app.traces.rollup import roll_up, speaking_spans
from opengrade_app.traces.schemas import DocumentView
from opengrade_app.traces.tree import Node, arrange

TRACES_AT_ONCE = 200

# An experiment's id, an item's id and a repeat.
Claim = tuple[uuid.UUID, uuid.UUID, int]


@dataclass
class StoredTrace:
    project_id: uuid.UUID
    trace_id: str
    updated_at: datetime
    nodes: list[Node]

    @cached_property
    def claims(self) -> dict[Claim, int]:
        """What its root and CHAIN spans say they answer, each with that span's position."""
        found: dict[Claim, int] = {}
        # For each position, the item that it or a span above it answers.
        answering: list[uuid.UUID | None] = []
        for position, (span, depth, parent) in enumerate(self.nodes):
            item_id = None if parent is None else answering[parent]
            may_claim = (depth == 0 or span.kind == "CHAIN") and span.dataset_item_id != item_id
            if may_claim and span.experiment_id and span.dataset_item_id:
                item_id = span.dataset_item_id
                found.setdefault((span.experiment_id, item_id, span.repeat or 0), position)
            answering.append(item_id)
        return found

    def columns(self, claim: Claim) -> dict[str, Any]:
        """What an output stores of this trace."""
        nodes = self._scope(claim)
        return {"from_trace": _answer(self.project_id, nodes), "trace_seen_at": self.updated_at}

    def exchange(self) -> tuple[Any, dict[str, Any]]:
        """What the whole trace was asked, and its `output`, `context` and `error`."""
        asker, _answerer = speaking_spans(self.nodes)
        question = asker and gist.input_of(asker.attributes()).value
        return question, _answer(self.project_id, self.nodes)

    def _scope(self, claim: Claim) -> list[Node]:
        """The span that makes the claim and those below it, unless the trace is all one answer."""
        start = self.claims.get(claim)
        if start is None or (len(self.claims) == 1 and self.nodes[start].depth == 0):
            return self.nodes
        end = start + 1
        while end < len(self.nodes) and self.nodes[end].depth > self.nodes[start].depth:
            end += 1
        return arrange(node.span for node in self.nodes[start:end])


def read_traces(
    session: Session, project_id: uuid.UUID, trace_ids: Collection[str]
) -> Iterator[StoredTrace]:
    """Those of the traces that are stored, read a few at a time."""
    ordered = sorted(trace_ids)
    for start in range(0, len(ordered), TRACES_AT_ONCE):
        some = literal(ordered[start : start + TRACES_AT_ONCE], ARRAY(String))
        wanted = func.unnest(some).table_valued("id").render_derived()
        # OFFSET 0 keeps these index probes, whatever the statistics say after a burst of spans.
        trace, span = (
            select(*table.c[columns])
            .where(table.c.project_id == project_id, table.c.trace_id == wanted.c.id)
            .offset(0)
            .lateral()
            for table, columns in ((TRACES, ("updated_at",)), (SPANS, COLUMNS))
        )
        query = select(trace, span).select_from(wanted.join(trace, true()).join(span, true()))
        spans = defaultdict(list)
        for updated_at, *fields in session.execute(query):
            record = SpanRecord(*fields)
            spans[record.trace_id, updated_at].append(record)
        for (trace_id, updated_at), records in spans.items():
            yield StoredTrace(project_id, trace_id, updated_at, arrange(records))


def _answer(project_id: uuid.UUID, nodes: list[Node]) -> dict[str, Any]:
    totals = roll_up(project_id, nodes).trace
    _asker, answerer = speaking_spans(nodes)
    output = answerer and gist.output_of(answerer.attributes()).value
    spans = [node.span for node in nodes]
    context = {
        "documents": _documents(spans),
        "tool_calls": [_tool_call(span) for span in spans if span.kind == "TOOL"] or None,
        "latency_ms": totals.duration_ms,
        "total_tokens": totals.total_tokens,
        # A sum that leaves out unpriced calls would pass a budget that the real one breaks.
        "cost_usd": None if totals.n_unpriced else totals.cost_usd,
    }
    # An inner step that failed is no failure if the application still answered.
    failures = filter(None, map(_failure, spans if output is None else spans[:1]))
    return {
        "output": output,
        "context": {name: value for name, value in context.items() if value is not None},
        "error": next(failures, None),
        "started": totals.start_time.timestamp(),
    }


def _documents(spans: list[SpanRecord]) -> list[dict[str, Any]] | None:
    """What rerankers kept, or else what retrievers found, in order and each once."""
    sources = [span for span in spans if span.kind == "RERANKER"] or [
        span for span in spans if span.kind == "RETRIEVER"
    ]
    found = {}
    for span in sources:
        for entry in read_content(span.payload).get("documents", ()):
            document = DocumentView.model_validate(entry)
            found[document.id, document.text] = {"id": document.id, "text": document.text}
    return list(found.values()) if sources else None


def _tool_call(span: SpanRecord) -> dict[str, Any]:
    content = read_content(span.payload)
    return {
        "name": content.get("tool_name") or span.name,
        "arguments": content.get("input"),
        "result": content.get("output"),
        "error": _failure(span),
    }


def _failure(span: SpanRecord) -> str | None:
    if span.status != "error":
        return None
    return span.status_message or f"The span '{span.name}' failed."
