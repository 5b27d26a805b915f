"""Turns a table's rows into dataset items."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from opengrade_app import jsontext
from opengrade_app.datasets.files.columns import (
    TARGETS,
    metadata_key,
    named_field,
    plain_name,
    suggest_mapping,
)
from opengrade_app.datasets.files.table import Row, Table
from opengrade_app.errors import Invalid, Unprocessable

_IS_FIELD_NAME = attrgetter("is_field_name")
_ID_SEPARATOR = re.compile(r"[|\n]")
_MISTAKEN_LIST = re.compile(r"[^\s,;|]++(?:[,;] ?[^\s,;|]++)++")


@dataclass(frozen=True, slots=True)
class RowError:
    row: int
    message: str


@dataclass(frozen=True)
class Items:
    """Every row is in one of the two: `items` has the fields of each good one, by its number."""

    items: dict[int, dict[str, Any]]
    errors: list[RowError]
    mapping: dict[str, str]


@dataclass(frozen=True, slots=True)
class _Column:
    name: str
    target: str
    metadata_key: str
    # The column named `metadata` holds a whole object, where any other holds one entry.
    holds_entries: bool
    is_field_name: bool


def rows_to_items(table: Table, mapping: Mapping[str, str] | None = None) -> Items:
    """`mapping` sends columns to `TARGETS`; the columns it leaves out go where they are suggested.

    When two columns of a row fill one field, the second goes to the metadata.
    """
    complete = _complete_mapping(table.columns, mapping or {})
    columns = {
        name: _Column(
            name,
            target,
            metadata_key(name),
            holds_entries=target == named_field(name) == "metadata",
            is_field_name=plain_name(name) == plain_name(target),
        )
        for name, target in complete.items()
    }
    result = Items({}, [], complete)
    for row in table.rows:
        try:
            result.items[row.number] = _item(row, columns)
        except Invalid as error:
            result.errors.append(RowError(row.number, str(error)))
    return result


def _complete_mapping(columns: list[str], chosen: Mapping[str, str]) -> dict[str, str]:
    names = ", ".join(f"'{name[:40]}'" for name in columns[:20])
    for column, target in chosen.items():
        if column not in columns:
            raise Invalid(f"The file has no column '{column}'. Its columns are {names}.")
        if target not in TARGETS:
            raise Invalid(f"'{column}' cannot go to '{target}'. Use one of: {', '.join(TARGETS)}.")
    taken = set(chosen.values())
    mapping = {
        column: chosen.get(column, "metadata" if suggested in taken else suggested)
        for column, suggested in suggest_mapping(columns).items()
    }
    if "input" not in mapping.values():
        raise Invalid(
            f"No column holds the input: the header has {names}. "
            "Name one 'input' or 'question', or map one to input."
        )
    return mapping


def _item(row: Row, columns: dict[str, _Column]) -> dict[str, Any]:
    if row.problem:
        raise Invalid(row.problem)
    item: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    # `input` comes before its alias `question`, wherever the two are in the file.
    for column in sorted(map(columns.__getitem__, row.cells), key=_IS_FIELD_NAME, reverse=True):
        value = row.cells[column.name]
        if value is None or column.target == "ignore":
            continue
        if column.target == "expected_doc_ids":
            metadata[column.target] = _document_ids(column.name, value)
        elif column.holds_entries and isinstance(entries := _entries(column.name, value), dict):
            metadata = entries | metadata
        elif column.target == "metadata" or column.target in item:
            metadata[column.metadata_key] = value
        else:
            item[column.target] = value
    given = item.get("input", "")
    if isinstance(given, str) and not given.strip():
        name = next(column.name for column in columns.values() if column.target == "input")
        raise Invalid(f"'{name}' is empty. Fill it in, or delete the row.")
    if metadata:
        item["metadata"] = metadata
    return item


def _entries(column: str, value: Any) -> Any:
    return _json_in(column, value) if isinstance(value, str) and value[:1] == "{" else value


def _document_ids(column: str, value: Any) -> list[Any]:
    if not isinstance(value, str):
        return value if isinstance(value, list) else [value]
    if value.startswith("[") and value.endswith("]"):
        return _json_in(column, value)
    if _MISTAKEN_LIST.fullmatch(value):
        raise Invalid(
            f"'{column}' holds '{value[:60]}', which may be one id or several. Separate ids "
            'with |, or write a JSON list such as ["a,b"].'
        )
    return [entry for part in _ID_SEPARATOR.split(value) if (entry := part.strip())]


def _json_in(column: str, text: str) -> Any:
    try:
        return jsontext.loads(text)
    except Unprocessable as error:
        raise Invalid(f"'{column}' starts like JSON. {error}") from None
