"""XLSX: picks the sheet that holds the items, and reads each cell as the text it shows."""

import io
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from opengrade_app import jsontext
from opengrade_app.datasets.files.columns import recognised_fields
from opengrade_app.datasets.files.grid import Line, table_from_grid
from opengrade_app.datasets.files.number_formats import show
from opengrade_app.datasets.files.sheet_survey import Surveyor
from opengrade_app.datasets.files.table import Table
from opengrade_app.errors import Invalid

_DAMAGE = (
    BadZipFile,
    CalamineError,
    EOFError,
    LookupError,
    ParseError,
    RuntimeError,
    ValueError,
    zlib.error,
)


def read_workbook(content: bytes) -> Table:
    try:
        return _choose(_tables(content))
    except _DAMAGE:
        raise Invalid(
            "The file is damaged, or is not an XLSX workbook. Save it again as .xlsx or CSV UTF-8."
        ) from None


def _tables(content: bytes) -> Iterator[tuple[str, Table]]:
    with ZipFile(io.BytesIO(content)) as archive:
        surveyor = Surveyor(archive)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in workbook.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet:
                numbers = surveyor.survey(about.name)
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
                yield about.name, table_from_grid(_lines(sheet, numbers))


def _choose(tables: Iterator[tuple[str, Table]]) -> Table:
    """The one sheet with an input column, or else the longest: the others are notes."""
    chosen, longest = None, Table([], [])
    for name, table in tables:
        if table.rows and "input" in recognised_fields(table.columns):
            if chosen:
                raise Invalid(
                    f"The sheets '{chosen[0]}' and '{name}' both hold items. "
                    "Hide all but the one to import, or save it alone."
                )
            chosen = name, table
        elif (len(table.rows), len(table.columns)) > (len(longest.rows), len(longest.columns)):
            longest = table
    return chosen[1] if chosen else longest


def _lines(sheet: CalamineSheet, numbers: dict[tuple[int, int], str]) -> Iterator[Line]:
    grid = [
        [_text(cell) for cell in cells]
        for cells in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (row, column), text in numbers.items():
        grid[row][column] = text
    # A cell merged down the page, such as a topic, belongs to each of its rows.
    filled_to: dict[int, int] = {}
    for (top, column), (bottom, _) in sorted(sheet.merged_cell_ranges):
        if filled_to.get(column, -1) < top < len(grid) and column < len(grid[top]):
            filled_to[column] = bottom
            for cells in grid[top + 1 : bottom + 1]:
                if any(cells):
                    cells[column] = grid[top][column]
    return enumerate(grid, 1)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return jsontext.storable(cell).replace("\r\n", "\n") if cell else cell
    return cell.value if isinstance(cell, CellError) else show(cell)
