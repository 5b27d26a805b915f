"""What every format is read into."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from opengrade_app import limits
from opengrade_app.errors import TooLarge


@dataclass(slots=True)
class Row:
    """`number` is the spreadsheet's row, the JSONL line or the place in a JSON list, from 1."""

    number: int
    cells: dict[str, Any]
    problem: str | None = None


@dataclass(frozen=True)
class Table:
    """A row has no entry for an empty cell."""

    columns: list[str]
    rows: list[Row]


def within_row_limit(rows: Iterable[Row]) -> list[Row]:
    kept = list(islice(rows, limits.IMPORT_ROWS + 1))
    if len(kept) > limits.IMPORT_ROWS:
        raise TooLarge(f"The file has over {limits.IMPORT_ROWS:,} rows. Import it in parts.")
    return kept


def check_column_limit(count: int) -> None:
    if count > limits.IMPORT_COLUMNS:
        raise TooLarge(
            f"The file has over {limits.IMPORT_COLUMNS:,} columns. Remove those you do not need."
        )
