"""What calamine does not tell about a sheet: its size before it is loaded, and number formats."""

import functools
import math
import posixpath
import re
from xml.etree import ElementTree
from zipfile import ZipFile

from opengrade_app import limits
from opengrade_app.datasets.files.number_formats import (
    BUILT_IN_FORMATS,
    NumberFormat,
    parse_format,
)
from opengrade_app.errors import Invalid, TooLarge

# A cell that is not empty: its column, row, other attributes, any formula, and any stored number.
_CELL = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,7})"([^<>]*+)(?<!/)>\s*'
    rb"(<(?:\w+:)?f\b[^<>]*+>[^<]*+(?:</(?:\w+:)?f>)?\s*)?"
    rb"(?:<(?:\w+:)?v>([^<]{1,100})<)?"
)
_ATTRIBUTE = re.compile(rb'\b([st])="([^"]*)"')
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[ >/]")
_LONG_INTEGER = re.compile(rb"-?\d{16,}")


class Surveyor:
    def __init__(self, archive: ZipFile) -> None:
        if sum(entry.file_size for entry in archive.infolist()) > limits.XLSX_EXPANDED_BYTES:
            raise _too_much_text()
        self._archive = archive
        links = self._xml("xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self._paths = {
            sheet.get("name"): posixpath.join("/xl", targets[link]).lstrip("/")
            for sheet in self._xml("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
            for attribute, link in sheet.items()
            if attribute.endswith("}id")
        }
        self._formats = self._number_formats()
        strings = _SHARED_STRING.split(self._read("xl/sharedStrings.xml"))[1:]
        self._string_sizes = list(map(len, strings))

    def survey(self, name: str) -> dict[tuple[int, int], str]:
        """Refuse a sheet that is too large to load; give the text of its formatted numbers.

        Calamine holds every cell up to the furthest one, and a copy of a text for each use of it.
        The keys are (row, column), from 0.
        """
        shown = {}
        last_row = last_column = text_bytes = 0
        for cell in _CELL.finditer(self._read(self._paths[name])):
            letters, digits, attributes, formula, value = cell.groups()
            row, column = int(digits) - 1, _column_index(letters)
            if row > last_row or column > last_column:
                last_row, last_column = max(row, last_row), max(column, last_column)
                _check_area(name, last_row + 1, last_column + 1, letters + digits)
            style, cell_type = _style_and_type(attributes)
            if cell_type == b"s" and value:
                text_bytes += self._string_sizes[int(value)]
            elif cell_type == b"n" and value:
                if text := _formatted(value, self._formats.get(style)):
                    shown[row, column] = text
            elif cell_type == b"n" and formula:
                raise Invalid(
                    f"The formula in {(letters + digits).decode()} of the sheet '{name}' has no "
                    "saved result. Open the workbook in a spreadsheet and save it again."
                )
        if text_bytes > limits.XLSX_EXPANDED_BYTES:
            raise _too_much_text()
        return shown

    def _number_formats(self) -> dict[int, NumberFormat | None]:
        styles = self._xml("xl/styles.xml")
        codes = BUILT_IN_FORMATS | {
            entry.get("numFmtId", ""): entry.get("formatCode", "")
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        return {
            index: parse_format(codes.get(style.get("numFmtId", ""), ""))
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        }

    def _xml(self, path: str) -> ElementTree.Element:
        content = self._read(path)
        if len(content) > limits.XLSX_STYLE_BYTES:
            raise TooLarge("The workbook has too many styles or sheets. Save the sheet as CSV.")
        return ElementTree.fromstring(content or b"<missing/>")

    def _read(self, path: str) -> bytes:
        if path not in self._archive.NameToInfo:
            return b""
        with self._archive.open(path) as member:
            # With a size, so that an entry which understates its own fails instead of growing.
            return member.read(limits.XLSX_EXPANDED_BYTES)


def _formatted(value: bytes, number_format: NumberFormat | None) -> str | None:
    if len(value) > 15 and _LONG_INTEGER.fullmatch(value):
        return value.decode()
    if number_format and math.isfinite(number := float(value)):
        return number_format.show(number)
    return None


def _check_area(sheet: str, height: int, width: int, cell: bytes) -> None:
    if height * width > limits.XLSX_CELLS:
        raise TooLarge(
            f"With the cell {cell.decode()}, the sheet '{sheet}' spans over {limits.XLSX_CELLS:,} "
            "cells. Delete any stray cells far from the table, or import it in parts."
        )


def _too_much_text() -> TooLarge:
    size = limits.XLSX_EXPANDED_BYTES // limits.MIB
    return TooLarge(f"Unpacked, the workbook holds over {size} MiB. Import it in parts.")


@functools.lru_cache(maxsize=1024)
def _column_index(letters: bytes) -> int:
    return functools.reduce(lambda total, letter: total * 26 + letter - 64, letters, 0) - 1


@functools.lru_cache(maxsize=1024)
def _style_and_type(attributes: bytes) -> tuple[int, bytes]:
    found = dict(_ATTRIBUTE.findall(attributes))
    return int(found.get(b"s", 0)), found.get(b"t", b"n")
