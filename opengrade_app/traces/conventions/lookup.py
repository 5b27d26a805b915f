"""Reads fields out of attributes. Each field comes from the first table that has it."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from opengrade_app.traces.conventions import (
    genai,
    general,
    guesses,
    langfuse,
    mlflow,
    openinference,
    pydantic_ai,
    traceloop,
    values,
    vercel,
)
from opengrade_app.traces.conventions.table import Derived, Prefixed, Source
from opengrade_app.traces.payload import Attributes

# The most explicit first.
TABLES = tuple(
    convention.TABLE
    for convention in (
        general,
        langfuse,
        openinference,
        mlflow,
        traceloop,
        vercel,
        genai,
        pydantic_ai,
        guesses,
    )
)

_REMEMBERED_SETS, _REMEMBERED_CHARACTERS = 500, 5000

Tidy = Callable[[Any], Any]

# What a span says about its trace. The span's resource can say it too.
TRACE_FIELDS: dict[str, Tidy] = {
    "trace_name": values.short_text,
    "environment": values.short_text,
    "version": values.short_text,
    "user_id": values.short_text,
    "session_id": values.short_text,
    "tags": values.texts,
    "metadata": values.mapping,
    "experiment_id": values.identifier,
    "dataset_item_id": values.identifier,
    "repeat": values.count,
}
# A source of `usage` gives several of the counts at once.
COUNT_FIELDS: dict[str, Tidy] = {
    "usage": values.mapping,
    "prompt_tokens": values.count,
    "completion_tokens": values.count,
    "total_tokens": values.count,
    "cache_read_tokens": values.count,
    "cache_write_tokens": values.count,
    "reasoning_tokens": values.count,
}
# Read at ingest, because lists filter or sum them.
COLUMN_FIELDS: dict[str, Tidy] = {
    **TRACE_FIELDS,
    **COUNT_FIELDS,
    "kind": values.upper_text,
    "trace_input": values.presence,
    "trace_output": values.presence,
    "status": values.anything,
    "status_message": values.short_text,
    "may_be_root": values.flag,
    "model": values.short_text,
    "provider": values.short_text,
    "address": values.short_text,
    "cost_usd": values.amount,
    "prompt_cost": values.amount,
    "completion_cost": values.amount,
}
# Read when a span is viewed. Messages and documents are dicts in the shape of their views.
CONTENT_FIELDS: dict[str, Tidy] = {
    **COUNT_FIELDS,
    "input": values.anything,
    "output": values.anything,
    "trace_input": values.anything,
    "trace_output": values.anything,
    "expected_output": values.anything,
    "input_messages": values.anything,
    "output_messages": values.anything,
    "documents": values.anything,
    "tool_name": values.short_text,
    "offered_tools": values.members,
    "parameters": values.mapping,
}


class Lookup:
    """Finds some fields. Its cost follows a span's attributes, not the number of tables."""

    def __init__(self, fields: Mapping[str, Tidy]) -> None:
        sources = _sources(fields)
        self._rules = [(field, fields[field], *_parts(source)) for field, source in sources]
        self._prefixes = [source.prefix for _, source in sources if isinstance(source, Prefixed)]
        self._attributes = frozenset(attribute for _, _, attribute, _ in self._rules)
        # An application sends the same few sets of attributes over and over.
        self._rules_by_names: dict[tuple[str, ...], list[Any]] = {}

    def read(self, attributes: Attributes) -> dict[str, Any]:
        """The fields that have a usable value. Metadata is gathered from all of its sources."""
        found: dict[str, Any] = {}
        rules = self._rules_by_names.get(names := tuple(attributes))
        for field, tidy, attribute, derive in self._rules_for(names) if rules is None else rules:
            if field in found and field != "metadata":
                continue
            value = tidy(derive(attributes) if derive else attributes[attribute])
            if value is None:
                continue
            if field == "usage":
                found = value | found
            else:
                found[field] = value | found[field] if field in found else value
        return found

    def has_any(self, attributes: Attributes) -> bool:
        return not self._attributes.isdisjoint(attributes)

    def _rules_for(self, names: tuple[str, ...]) -> list[Any]:
        # One search of all the names is far quicker than a test of each. A false hit finds nothing.
        joined = " ".join(names)
        present = {*names, *(prefix for prefix in self._prefixes if prefix in joined)}
        rules = [rule for rule in self._rules if rule[2] in present]
        if len(self._rules_by_names) >= _REMEMBERED_SETS:
            self._rules_by_names.clear()
        if len(joined) <= _REMEMBERED_CHARACTERS:
            self._rules_by_names[names] = rules
        return rules


def attributes_of(fields: Collection[str]) -> frozenset[str]:
    """The names of the attributes that these fields are read from."""
    return frozenset(_parts(source)[0] for _, source in _sources(fields))


def _sources(fields: Collection[str]) -> list[tuple[str, Source]]:
    return [(name, source) for table in TABLES for name in fields for source in table.get(name, ())]


def _parts(source: Source) -> tuple[str, Callable[[Attributes], Any] | None]:
    if isinstance(source, Prefixed):
        return source.prefix, source.read
    return source if isinstance(source, Derived) else (source, None)


def _content(*fields: str) -> Lookup:
    return Lookup({field: CONTENT_FIELDS[field] for field in fields})


RESOURCE = Lookup(TRACE_FIELDS)
COLUMNS = Lookup(COLUMN_FIELDS)
CONTENT = Lookup(CONTENT_FIELDS)
INPUT = _content("input", "input_messages")
OUTPUT = _content("output", "output_messages")
TRACE_INPUT = _content("trace_input")
TRACE_OUTPUT = _content("trace_output")
