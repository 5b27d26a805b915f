"""Streams rows as CSV or JSONL. Every export goes through here."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import pydantic_core

from opengrade_app import jsontext
from opengrade_app.datasets.files.cells import JSON_COLUMNS, survives, write_cell
from opengrade_app.datasets.files.columns import ITEM_FIELDS

Record = Mapping[str, Any]

_ROWS_PER_CHUNK = 500


def write_jsonl(rows: Iterable[Record]) -> Iterator[bytes]:
    for chunk in _chunks(rows):
        yield "".join(f"{jsontext.dumps(row)}\n" for row in chunk).encode()


def write_csv(columns: Sequence[str], rows: Iterable[Record]) -> Iterator[bytes]:
    """No cell runs as a formula. A list or an object is written as JSON, and None as nothing."""
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    yield "\ufeff".encode() + _csv([map(write_cell, columns)])
    for chunk in _chunks(rows):
        yield _csv([_cell(row.get(column)) for column in columns] for row in chunk)


def write_items_csv(items: Iterable[Record]) -> Iterator[bytes]:
    """Dataset items as a CSV file that imports to equal content, whatever their values' types."""
    return write_csv([*ITEM_FIELDS, JSON_COLUMNS], map(_lossless, items))


def _lossless(item: Record) -> Record:
    cells = {field: item.get(field) for field in ITEM_FIELDS if field != "metadata"}
    as_json = {
        field: jsontext.dumps(value)
        for field, value in cells.items()
        if value is not None
        and (field == "context" or not isinstance(value, str) or not survives(value))
    }
    extra = {"metadata": item.get("metadata") or None, JSON_COLUMNS: "|".join(as_json)}
    return cells | as_json | extra


def _cell(value: Any) -> str:
    if not isinstance(value, str | None):
        # Ids, times and enums become text here.
        value = pydantic_core.to_jsonable_python(value)
    return write_cell(value) if isinstance(value, str) else jsontext.as_text(value)


def _csv(rows: Iterable[Iterable[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _chunks(rows: Iterable[Record]) -> Iterator[list[Record]]:
    remaining = iter(rows)
    while chunk := list(islice(remaining, _ROWS_PER_CHUNK)):
        yield chunk
