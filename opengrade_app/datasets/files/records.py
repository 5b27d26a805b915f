"""JSON and JSONL, whichever the file turns out to hold."""

import io
from collections.abc import Iterator
from typing import Any

from opengrade_app import jsontext
from opengrade_app.datasets.files.columns import recognised_fields
from opengrade_app.datasets.files.table import Row, Table, check_column_limit, within_row_limit
from opengrade_app.errors import Invalid, Unprocessable


def read_records(text: str) -> Table:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        document = jsontext.loads(text)
    except Unprocessable as error:
        first_line = text.lstrip().partition("\n")[0].rstrip()
        # Read line by line, a broken document would give a few stray rows instead of its error.
        if first_line.startswith("[") or first_line.endswith(("{", "[", ",")):
            raise Invalid(str(error)) from None
        rows = within_row_limit(_lines(text))
    else:
        rows = within_row_limit(_row(*entry) for entry in enumerate(_entries(document), 1))
    columns = list(dict.fromkeys(name for row in rows for name in row.cells))
    check_column_limit(len(columns))
    if rows and not columns and rows[0].problem:
        raise Invalid(f"No row could be read. Row {rows[0].number}: {rows[0].problem}")
    return Table(columns, rows)


def _entries(document: Any) -> list[Any]:
    """A list, the list inside a wrapper such as {"items": [...]}, or one item alone."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or "input" in recognised_fields(document):
        return [document]
    lists = {
        name: value
        for name, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    if len(lists) > 1:
        names = ", ".join(f"'{name}'" for name in list(lists)[:5])
        raise Invalid(f"The file holds several lists ({names}). Keep only the one to import.")
    return next(iter(lists.values()), [document])


def _lines(text: str) -> Iterator[Row]:
    for number, line in enumerate(io.StringIO(text), 1):
        if line.isspace():
            continue
        try:
            yield _row(number, jsontext.loads(line))
        except Unprocessable as error:
            yield Row(number, {}, str(error).replace(" at line 1 column ", " at character "))


def _row(number: int, entry: Any) -> Row:
    if isinstance(entry, dict):
        return Row(number, entry)
    return Row(number, {}, 'It is not a JSON object. Write each item as {"input": ...}.')
