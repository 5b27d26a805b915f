"""Reads fields out of attributes. Each field comes from the first table that has it."""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from opengrade_app.traces.conventions import general, openinference, values
from opengrade_app.traces.conventions.table import Derived
from opengrade_app.traces.payload import Attributes

TABLES = (general.TABLE, openinference.TABLE)

Tidy = Callable[[Any], Any]

# What a span says about its trace. The span's resource can say it too.
TRACE_FIELDS: dict[str, Tidy] = {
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
# Read at ingest, because lists filter or sum them.
COLUMN_FIELDS: dict[str, Tidy] = {
    **TRACE_FIELDS,
    "kind": values.upper_text,
    "model": values.short_text,
    "provider": values.short_text,
    "prompt_tokens": values.count,
    "completion_tokens": values.count,
    "total_tokens": values.count,
    "cost_usd": values.amount,
    "prompt_cost": values.amount,
    "completion_cost": values.amount,
}
# Read when a span is viewed. Messages and documents are dicts in the shape of their views.
CONTENT_FIELDS: dict[str, Tidy] = {
    "input": values.anything,
    "output": values.anything,
    "input_messages": values.anything,
    "output_messages": values.anything,
    "documents": values.anything,
    "tool_name": values.short_text,
    "offered_tools": values.anything,
    "parameters": values.mapping,
    "cache_read_tokens": values.count,
    "cache_write_tokens": values.count,
    "reasoning_tokens": values.count,
}


class Lookup:
    """Finds some fields. Its cost follows a span's attributes, not the number of tables."""

    def __init__(self, fields: Mapping[str, Tidy]) -> None:
        self._rules = [
            (field, tidy, *(source if isinstance(source, Derived) else (source, None)))
            for table in TABLES
            for field, tidy in fields.items()
            for source in table.get(field, ())
        ]
        self._attributes = frozenset(attribute for _, _, attribute, _ in self._rules)
        # An application sends the same few sets of attributes over and over.
        self._rules_for = functools.lru_cache(maxsize=1024)(self._select_rules)

    def read(self, attributes: Attributes) -> dict[str, Any]:
        """The fields that have a usable value."""
        found = {}
        present = self._attributes.intersection(attributes)
        for field, tidy, attribute, derive in self._rules_for(present):
            if field not in found:
                value = tidy(derive(attributes) if derive else attributes[attribute])
                if value is not None:
                    found[field] = value
        return found

    def has_any(self, attributes: Attributes) -> bool:
        return not self._attributes.isdisjoint(attributes)

    def _select_rules(self, present: frozenset[str]) -> list[Any]:
        return [rule for rule in self._rules if rule[2] in present]


def _content(fields: Iterable[str]) -> Lookup:
    return Lookup({field: CONTENT_FIELDS[field] for field in fields})


RESOURCE = Lookup(TRACE_FIELDS)
COLUMNS = Lookup(COLUMN_FIELDS)
CONTENT = Lookup(CONTENT_FIELDS)
INPUT = _content(["input", "input_messages"])
OUTPUT = _content(["output", "output_messages"])
