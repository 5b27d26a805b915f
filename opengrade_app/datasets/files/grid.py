"""Turns rows of cells, from a CSV file or a sheet, into a table with named columns."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median_low
from typing import Any

from opengrade_app import jsontext
from opengrade_app.datasets.files.cells import JSON_COLUMNS, read_cell
from opengrade_app.datasets.files.columns import named_field, plain_name, recognised_fields
from opengrade_app.datasets.files.table import Row, Table, check_column_limit, within_row_limit
from opengrade_app.errors import Invalid, Unprocessable

# A row's number, and its cells.
Line = tuple[int, Sequence[str]]

HEADER_SEARCH_ROWS = 30
# A spreadsheet may pad its rows with empty cells out to this column.
_SHEET_WIDTH = 16_384
_TOTAL_LABELS = ("total", "totals", "grandtotal")


def table_from_grid(lines: Iterable[Line]) -> Table:
    filled = (line for line in lines if "".join(line[1]).strip())
    top = list(islice(filled, HEADER_SEARCH_ROWS))
    if not top:
        return Table([], [])
    at = find_header([cells for _, cells in top])
    number, header = top[at]
    check_column_limit(len(header) if len(header) > _SHEET_WIDTH else _extent(header))
    names = _column_names(number, header)
    body = (line for line in chain(top[at + 1 :], filled) if line[1] != header)
    rows = within_row_limit(_rows(names, body))
    if rows and JSON_COLUMNS not in names and _is_total(rows[-1]):
        rows[-1].problem = "It looks like a total. If it is an item, move it above the last row."
    used = set().union(*(row.cells for row in rows))
    columns = [
        name
        for name, heading in zip(names, header, strict=True)
        if (heading.strip() or name in used) and name != JSON_COLUMNS
    ]
    check_column_limit(len(columns))
    return Table(columns, rows)


def find_header(top: Sequence[Sequence[str]]) -> int:
    """The index of the header among the first rows that are not empty. Titles may be above it."""
    extents = [_extent(cells) for cells in top]
    usual = median_low(extents)
    for at, cells in enumerate(top):
        fields = recognised_fields(cells)
        # A lone "Question" may be a title, or a value under a header in another language.
        stands_out = extents[at] > max(extents[:at], default=0) and extents[at] >= min(usual, 2)
        if len(fields) > 1 or ("input" in fields and (stands_out or usual == 1)):
            return at
    return next(at for at, extent in enumerate(extents) if extent >= usual)


def column_letters(index: int) -> str:
    before, letter = divmod(index, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + letter)


def _extent(cells: Sequence[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _is_total(row: Row) -> bool:
    label, *figures = [str(cell) for cell in row.cells.values()] or [""]
    return (
        plain_name(label) in _TOTAL_LABELS
        and bool(figures)
        and not any(character.isalpha() for figure in figures for character in figure)
    )


def _column_names(number: int, header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    fields_seen = set()
    for index, heading in enumerate(header):
        name = " ".join(read_cell(heading).split()) or f"Column {column_letters(index)}"
        if named_field(name):
            if plain_name(name) in fields_seen:
                raise Invalid(f"Row {number} has two columns named '{name}'. Rename or delete one.")
            fields_seen.add(plain_name(name))
        while name in names:
            name += f" ({column_letters(index)})"
        names[name] = None
    return list(names)


def _rows(names: list[str], lines: Iterable[Line]) -> Iterator[Row]:
    width = len(names)
    context = next((name for name in names if named_field(name) == "context"), None)
    for number, raw in lines:
        texts = map(read_cell, raw)
        row = Row(number, {name: text for name, text in zip(names, texts, strict=False) if text})
        if len(raw) > width and _extent(raw) > width:
            row.problem = (
                f"It has {_extent(raw)} cells, but the header has {width}. Put double quotes "
                "round a cell that holds the separator, or give the extra column a name."
            )
        elif JSON_COLUMNS in row.cells:
            row.problem = _decode_json_cells(row.cells)
        elif context in row.cells and row.cells[context].startswith(("{", "[")):
            # If it is not JSON it is a passage, which may well begin with "[1]".
            with contextlib.suppress(Unprocessable):
                row.cells[context] = jsontext.loads(row.cells[context])
        yield row


def _decode_json_cells(cells: dict[str, Any]) -> str | None:
    for name in dict.fromkeys(cells.pop(JSON_COLUMNS).split("|")):
        if name in cells:
            try:
                cells[name] = jsontext.loads(cells[name])
            except Unprocessable as error:
                return f"Correct '{name}', or take it out of {JSON_COLUMNS}. {error}"
    return None
