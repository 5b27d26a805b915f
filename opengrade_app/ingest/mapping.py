"""Makes span records from drafts: reads their attributes, totals their tokens and prices them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from opengrade_app.ingest.draft import Draft
from opengrade_app.price_overrides.price_list import PriceList
from opengrade_app.traces.conventions import lookup
from opengrade_app.traces.conventions.recorded import readable_attributes
from opengrade_app.traces.payload import pack
from opengrade_app.traces.record import COLUMNS, FOR_TRACE, OWN, SILENT, SpanRecord
from opengrade_app.traces.rollup import COST_DIGITS

Columns = dict[str, Any]

_USAGE = frozenset(
    ("prompt_tokens", "completion_tokens", "total_tokens", "prompt_cost", "completion_cost")
)
# Read for the sake of other columns.
_UNSTORED = frozenset(lookup.COLUMN_FIELDS).difference(COLUMNS)


def to_records(drafts: Iterable[Draft], prices: PriceList) -> list[SpanRecord]:
    records, resource, defaults = [], None, {}
    for draft in drafts:
        # Neighbours share one resource.
        if draft.payload["resource"] is not resource:
            resource = draft.payload["resource"]
            defaults = lookup.RESOURCE.read(resource)
        records.append(_record(draft, defaults, prices))
    return records


def _record(draft: Draft, defaults: Columns, prices: PriceList) -> SpanRecord:
    trace_id, span_id, parent_id, name, status, status_message, start, end, payload = draft
    attributes = readable_attributes(payload)
    columns = {**defaults, **lookup.COLUMNS.read(attributes)}
    if not _USAGE.isdisjoint(columns):
        _complete_tokens(columns)
        _complete_cost(columns, prices, start)
    input_rank = _rank("trace_input" in columns, lookup.INPUT.has_any(attributes))
    output_rank = _rank("trace_output" in columns, lookup.OUTPUT.has_any(attributes))
    for field in _UNSTORED.intersection(columns):
        del columns[field]
    stated_message = columns.pop("status_message", None)
    return SpanRecord(
        trace_id,
        span_id,
        parent_id,
        name,
        columns.pop("status", status),
        status_message or stated_message,
        start,
        # A clock that was set back must not give a negative latency.
        end and max(start, end),
        input_rank,
        output_rank,
        payload=pack(payload),
        unpacked=attributes,
        **columns,
    )


def _rank(for_trace: bool, has_own: bool) -> int:
    return FOR_TRACE if for_trace else OWN if has_own else SILENT


def _complete_tokens(columns: Columns) -> None:
    prompt, completion = columns.get("prompt_tokens"), columns.get("completion_tokens")
    cached = columns.get("cache_read_tokens", 0) + columns.get("cache_write_tokens", 0)
    # Some instrumentations pass on Anthropic's count, which leaves out the cached tokens.
    if prompt is not None and cached:
        beyond = columns.get("total_tokens", 0) - prompt - (completion or 0)
        if cached > prompt or beyond == cached != columns.get("reasoning_tokens"):
            prompt = columns["prompt_tokens"] = prompt + cached
    if prompt is not None or completion is not None:
        known = (prompt or 0) + (completion or 0)
        columns["total_tokens"] = max(columns.get("total_tokens", 0), known)


def _complete_cost(columns: Columns, prices: PriceList, at: datetime) -> None:
    parts = [columns[part] for part in ("prompt_cost", "completion_cost") if part in columns]
    if parts and not columns.get("cost_usd"):
        columns["cost_usd"] = sum(parts)
    if "cost_usd" in columns or "model" not in columns or not columns.get("total_tokens"):
        return
    total = columns["total_tokens"]
    # A total alone cannot be split between the two rates, but an embedding is all input.
    prompt = columns.get("prompt_tokens", total if columns.get("kind") == "EMBEDDING" else None)
    if prompt is None and total > columns.get("completion_tokens", total):
        prompt = total - columns["completion_tokens"]
    if prompt is None:
        return
    rates = prices.rates(
        columns["model"], columns.get("provider"), columns.get("address"), at, prompt
    )
    if rates:
        cached = columns.get("cache_read_tokens", 0), columns.get("cache_write_tokens", 0)
        # Gemini's reasoning is in the total alone, and is billed as output.
        columns["cost_usd"] = round(rates.cost(prompt, total - prompt, *cached), COST_DIGITS)
        columns["cost_is_estimate"] = True
