"""Writes span records and keeps their traces' rows true. Twice equals once, in any order."""

import uuid
from collections.abc import Iterable

from opengrade_app import limits
from opengrade_app.ingest import statements
from opengrade_app.ingest.draft import SpanKey
from opengrade_app.ingest.reconciling import reconcile
from opengrade_app.ingest.statements import Connection
from opengrade_app.price_overrides.price_list import PriceList
from opengrade_app.traces.record import SpanRecord
from opengrade_app.traces.rollup import RolledUp, roll_up, speaking_spans
from opengrade_app.traces.tree import arrange

# Spans by trace id, then by span id.
Traces = dict[str, dict[str, SpanRecord]]


def write_spans(
    connection: Connection, project_id: uuid.UUID, spans: Iterable[SpanRecord], prices: PriceList
) -> set[SpanKey]:
    """Return the trace and span id of each span that its trace had no room for.

    A trace's row is the lock on its spans: whoever changes them holds it until the commit.
    """
    sent = _by_trace(spans, prices)
    if not sent:
        return set()
    alone = [roll_up(project_id, arrange(trace.values())) for trace in sent.values()]
    new = statements.insert_or_lock_traces(connection, alone)
    written = [rolled for rolled in alone if rolled.trace.trace_id in new]
    refused: set[SpanKey] = set()
    if known := {trace_id: trace for trace_id, trace in sent.items() if trace_id not in new}:
        changed, refused = _join_stored(connection, project_id, known, prices)
        written += _roll_up_again(connection, project_id, changed)
    if written:
        # In the order of the key, which keeps a trace's spans together on disk.
        fresh = (span for trace_id in sorted(sent) for span in sent[trace_id].values())
        statements.copy_spans(connection, project_id, fresh)
        statements.write_words(connection, project_id, written)
        statements.note_arrival(connection, project_id, written)
    return refused


def _by_trace(spans: Iterable[SpanRecord], prices: PriceList) -> Traces:
    traces: Traces = {}
    for span in spans:
        trace = traces.setdefault(span.trace_id, {})
        held = trace.get(span.span_id)
        trace[span.span_id] = reconcile(held, span, prices) if held else span
    return traces


def _join_stored(
    connection: Connection, project_id: uuid.UUID, sent: Traces, prices: PriceList
) -> tuple[Traces, set[SpanKey]]:
    """Leave in `sent` only the spans to insert, and delete the versions that they replace.

    Returns all the spans of each trace that changes, and the keys of those refused.
    """
    stored = _by_trace(statements.load_spans(connection, project_id, list(sent)), prices)
    resent = [
        stored[trace_id][span_id]
        for trace_id, trace in sent.items()
        for span_id in trace.keys() & stored[trace_id].keys()
    ]
    statements.load_payloads(connection, project_id, resent)
    replaced = []
    for held in resent:
        trace = sent[held.trace_id]
        kept = reconcile(held, trace.pop(held.span_id), prices)
        if kept is not held:
            trace[held.span_id] = kept
            replaced.append(held)
    if replaced:
        statements.delete_spans(connection, project_id, replaced)

    refused = set()
    for trace_id, trace in sent.items():
        room = max(limits.SPANS_PER_TRACE - len(stored[trace_id]), 0)
        for span_id in [span_id for span_id in trace if span_id not in stored[trace_id]][room:]:
            del trace[span_id]
            refused.add((trace_id, span_id))
    changed = {trace_id: stored[trace_id] | trace for trace_id, trace in sent.items() if trace}
    return changed, refused


def _roll_up_again(connection: Connection, project_id: uuid.UUID, traces: Traces) -> list[RolledUp]:
    if not traces:
        return []
    trees = [arrange(trace.values()) for trace in traces.values()]
    speakers = [span for nodes in trees for span in speaking_spans(nodes) if span]
    statements.load_payloads(connection, project_id, speakers)
    rolled = [roll_up(project_id, nodes) for nodes in trees]
    statements.update_traces(connection, rolled)
    return rolled
