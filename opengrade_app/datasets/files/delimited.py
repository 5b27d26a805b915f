"""CSV and TSV, with whichever separator the file uses."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from opengrade_app import limits
from opengrade_app.datasets.files.columns import recognised_fields
from opengrade_app.datasets.files.grid import (
    HEADER_SEARCH_ROWS,
    Line,
    find_header,
    table_from_grid,
)
from opengrade_app.datasets.files.table import Table
from opengrade_app.errors import Invalid

_SEPARATORS = ",;\t|"
# For a file of one column, where a comma is part of the text. The file's own NULs are gone by now.
_NO_SEPARATOR = "\0"
_SAMPLE_CHARACTERS = 256 * limits.KIB
_DECLARATION = re.compile(r'"?sep=([^\w"\n])"?[,;\t ]*\n', re.IGNORECASE)

csv.field_size_limit(limits.IMPORT_BYTES)


class _BrokenQuotes(Invalid):
    pass


def read_delimited(text: str) -> Table:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if declared := _DECLARATION.match(text):
        # Excel hides this line, so it has no row number.
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _find_separator(text[:_SAMPLE_CHARACTERS])
    try:
        return table_from_grid(_lines(text, separator, quoted=True))
    except _BrokenQuotes:
        if separator != "\t":
            raise
    # Google Sheets writes TSV with no quoting, so a quote there is only a character.
    return table_from_grid(_lines(text, separator, quoted=False))


def _lines(text: str, separator: str, *, quoted: bool) -> Iterator[Line]:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        # Otherwise one unclosed quote would swallow the rows after it in silence.
        strict=True,
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error:
        raise _BrokenQuotes(
            f"Row {number + 1} has a cell that starts with a double quote and does not end with "
            'one. Put quotes round the whole cell, and write each quote inside it twice ("").'
        ) from None


def _find_separator(sample: str) -> str:
    fits = {separator: _fit(sample, separator) for separator in _NO_SEPARATOR + _SEPARATORS}
    return max(fits, key=fits.__getitem__)


def _fit(sample: str, separator: str) -> tuple[int, bool, float]:
    """How well a separator splits the header into known names, and the rows to its width."""
    rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    top = list(islice((cells for cells in rows if "".join(cells).strip()), HEADER_SEARCH_ROWS))
    if not top:
        return 0, False, 0
    header, *body = top[find_header(top) :]
    matching = sum(len(cells) == len(header) for cells in body)
    return len(recognised_fields(header)), len(header) > 1, matching / max(len(body), 1)
