"""Reads token counts and costs that come as one JSON object."""

from typing import Any

from opengrade_app.traces.conventions import values
from opengrade_app.traces.conventions.values import first

Figures = dict[str, Any]

_INPUT = ("input", "input_tokens", "prompt_tokens", "promptTokens")
_OUTPUT = ("output", "output_tokens", "completion_tokens", "completionTokens")
_TOTAL = ("total", "total_tokens", "totalTokens")
_DETAILS = ("prompt_tokens", "input_tokens", "completion_tokens", "output_tokens")


def inclusive_counts(value: Any) -> Figures | None:
    """Counts as OpenAI gives them: cached and reasoning tokens are parts of the two main ones."""
    usage = values.mapping(value)
    if usage is None:
        return None
    details = dict(usage)
    for name in _DETAILS:
        details |= values.mapping(usage.get(f"{name}_details")) or {}
    counts = {
        "prompt_tokens": first(usage, *_INPUT),
        "completion_tokens": first(usage, *_OUTPUT),
        "total_tokens": first(usage, *_TOTAL),
        "cache_read_tokens": first(details, "cached_tokens", "cache_read_input_tokens"),
        "cache_write_tokens": first(details, "cache_write_tokens", "cache_creation_input_tokens"),
        "reasoning_tokens": details.get("reasoning_tokens"),
    }
    known = {field: values.count(count) for field, count in counts.items()}
    return {field: count for field, count in known.items() if count is not None}


def bucket_counts(value: Any) -> Figures | None:
    """Counts as Langfuse keeps them: each key is a bucket, and the buckets add up to the total."""
    usage = values.mapping(value)
    if usage is None or "prompt_tokens" in usage or any(key.endswith("_details") for key in usage):
        return inclusive_counts(usage)
    main = inclusive_counts({key: usage.get(key) for key in (*_INPUT, *_OUTPUT, *_TOTAL)}) or {}
    counts = dict(main)
    for key, sent in usage.items():
        if key not in (*_INPUT, *_OUTPUT, *_TOTAL) and (count := values.count(sent)):
            for field in _fields_of(key.lower()):
                counts[field] = counts.get(field, 0) + count
    summed = counts.get("prompt_tokens", 0) + counts.get("completion_tokens", 0)
    # Older integrations list the parts of a count without taking them out of it.
    return counts | main if summed > main.get("total_tokens", summed) else counts


def total_cost(value: Any) -> float | None:
    """The total, else the sum of the parts."""
    costs = {key: values.amount(cost) for key, cost in (values.mapping(value) or {}).items()}
    known = [cost for cost in costs.values() if cost is not None]
    total = first(costs, "total", "total_cost")
    return sum(known) if total is None and known else total


def _fields_of(bucket: str) -> tuple[str, ...]:
    if "cache" in bucket:
        is_write = "creat" in bucket or "write" in bucket
        return "prompt_tokens", "cache_write_tokens" if is_write else "cache_read_tokens"
    if "reasoning" in bucket or "thought" in bucket:
        return "completion_tokens", "reasoning_tokens"
    if "input" in bucket:
        return ("prompt_tokens",)
    return ("completion_tokens",) if "output" in bucket else ()
