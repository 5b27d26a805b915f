"""The way in for an uploaded file of any format."""

import re
from pathlib import PurePath

from opengrade_app import limits
from opengrade_app.datasets.files.delimited import read_delimited
from opengrade_app.datasets.files.records import read_records
from opengrade_app.datasets.files.table import Table
from opengrade_app.datasets.files.workbook import read_workbook
from opengrade_app.errors import Invalid, TooLarge

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
_SUFFIXES = ("", ".txt", ".xlsx", ".xlsm", *_JSON_SUFFIXES, *_DELIMITED_SUFFIXES)
_ZIP_SIGNATURE = b"PK\x03\x04"
# An .xls workbook, or an .xlsx one with a password.
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_OPENING_FENCE = re.compile(r"\s*```\w*[ \t]*(?=[\r\n])")


def read_table(filename: str, content: bytes) -> Table:
    """Raises `Invalid` or `TooLarge` for a file that cannot be read; a bad row has a `problem`."""
    if len(content) > limits.IMPORT_BYTES:
        size = limits.IMPORT_BYTES // limits.MIB
        raise TooLarge(f"The file is over {size} MiB. Import it in parts.")
    table = _read(PurePath(filename.strip()).suffix.lower(), content)
    if not table.rows:
        what = "a header, but no rows" if table.columns else "no rows"
        raise Invalid(f"The file has {what}. Add at least one item.")
    return table


def _read(suffix: str, content: bytes) -> Table:
    if content.startswith(_OLE_SIGNATURE):
        raise Invalid(
            "The workbook has a password, or is in the old .xls format. "
            "Save it as .xlsx with no password."
        )
    if suffix not in _SUFFIXES:
        raise Invalid(f"A {suffix} file cannot be imported. Use CSV, TSV, JSON, JSONL or XLSX.")
    if content.startswith(_ZIP_SIGNATURE) or suffix in (".xlsx", ".xlsm"):
        return read_workbook(content)
    text = _without_fence(_decode(content))
    looks_like_json = suffix not in _DELIMITED_SUFFIXES and text.lstrip().startswith(("{", "["))
    if suffix in _JSON_SUFFIXES or looks_like_json:
        return read_records(text)
    return read_delimited(text)


def _decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig").replace("\0", "\ufffd")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid(
            f"Line {line} is not UTF-8 text. Save the file as UTF-8: in Excel, choose "
            "'CSV UTF-8', or upload the .xlsx itself."
        ) from None


def _without_fence(text: str) -> str:
    """Drop the ``` lines round text pasted from a chat. Rows keep their numbers."""
    opening = _OPENING_FENCE.match(text)
    return text[opening.end() :].rstrip().removesuffix("```") if opening else text
