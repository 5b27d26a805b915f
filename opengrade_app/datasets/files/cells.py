"""How text goes into a spreadsheet cell and comes out again."""

import re

# An export names, in this column, the cells of the row that hold JSON instead of plain text.
JSON_COLUMNS = "json_columns"

# Apostrophes already in front are escaped too, so that taking one off always restores the text.
_FORMULA = re.compile(r"'*+(?:[\t\r\n]|\s*+[=+\-@＝＋－＠])")


def write_cell(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def read_cell(cell: str) -> str:
    """Stray spaces round one line go. Text of several lines, such as code, keeps its own."""
    text = cell.strip()
    if text and "\n" in text:
        text = cell
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def survives(text: str) -> bool:
    """Whether a CSV file gives this text back as it is."""
    return bool(text) and "\r" not in text and read_cell(write_cell(text)) == text
