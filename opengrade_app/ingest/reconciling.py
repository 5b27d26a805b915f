"""Decides what is kept when a span is sent again. Which version came first plays no part."""

import pydantic_core

from opengrade_app import limits
from opengrade_app.errors import TooLarge
from opengrade_app.ingest.draft import Draft, draft_of
from opengrade_app.ingest.langfuse import merging
from opengrade_app.ingest.logs import with_logs
from opengrade_app.ingest.mapping import to_records
from opengrade_app.price_overrides.price_list import PriceList
from opengrade_app.traces.payload import unpacked_size
from opengrade_app.traces.record import SpanRecord


def reconcile(held: SpanRecord, sent: SpanRecord, prices: PriceList) -> SpanRecord:
    """One span from two versions of it; `held` itself if that changes nothing.

    Langfuse's updates and log records add up. Of two whole spans, the one that ended later wins,
    then the one that says more.
    """
    if held.payload == sent.payload:
        return max(held, sent, key=_rank)
    ours, theirs = draft_of(held), draft_of(sent)
    logs = [*ours.payload.pop("logs", ()), *theirs.payload.pop("logs", ())]
    if "writes" in ours.payload and "writes" in theirs.payload:
        kept = merging.combined(ours, theirs)
    elif "writes" in ours.payload or "writes" in theirs.payload:
        kept = theirs if "writes" in ours.payload else ours
    elif logs:
        kept = _better(ours, theirs, prices)
    else:
        return max(held, sent, key=_rank)
    (joined,) = to_records([with_logs(kept, logs) if logs else kept], prices)
    if "writes" in kept.payload and unpacked_size(joined.payload) > 2 * limits.JOINED_SPAN_BYTES:
        raise TooLarge(
            f"The updates of {held.span_id} come to over "
            f"{limits.JOINED_SPAN_BYTES // limits.MIB} MiB. Send less metadata."
        )
    return held if _rank(joined) == _rank(held) else joined


def _better(ours: Draft, theirs: Draft, prices: PriceList) -> Draft:
    first, second = map(_rank, to_records([ours, theirs], prices))
    return theirs if second > first else ours


def _rank(span: SpanRecord) -> tuple[object, ...]:
    own_columns = span.status, span.status_message, span.name, span.parent_span_id, span.start_time
    return (
        span.end_time is not None,
        span.end_time or span.start_time,
        unpacked_size(span.payload),
        span.status == "error",
        pydantic_core.to_json(own_columns),
        span.payload,
    )
