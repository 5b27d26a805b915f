import io
import zipfile
from contextlib import contextmanager
from datetime import date, datetime, time

import pytest
import xlsxwriter

from opengrade_app import limits
from opengrade_app.errors import Invalid, TooLarge
from tests.datasets.files.support import items, load


class Book(io.BytesIO):
    """A workbook whose sheet has a header and one question."""

    @contextmanager
    def edit(self):
        with xlsxwriter.Workbook(self, {"in_memory": True}) as workbook:
            sheet = workbook.add_worksheet("Items")
            sheet.write_row("B3", ["Question", "Expected answer"])
            sheet.write("B4", "q")
            yield workbook, sheet

    def replace(self, old, new):
        """The same workbook, as a program that writes its XML differently would save it."""
        changed = Book()
        with zipfile.ZipFile(self) as source, zipfile.ZipFile(changed, "w") as target:
            for name in source.namelist():
                target.writestr(name, source.read(name).replace(old, new))
        return changed

    def items(self):
        return items(self.getvalue(), "items.xlsx")


@pytest.fixture
def book():
    return Book()


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (18, "General", "18"),
        (0.1 + 0.2, "General", "0.3"),
        (1.1 * 1.1, "General", "1.21"),
        (1e-7, "General", "0.0000001"),
        (123456789012345, "General", "123456789012345"),
        (1e20, "General", "100000000000000000000"),
        (0.155, "0.0%", "15.5%"),
        (0.07, 9, "7%"),
        (2.675, "0.00", "2.68"),
        (123, "00000", "00123"),
        (-1234.5, '"$"#,##0.00', "-$1,234.50"),
        (3.5, "#,##0.00\\ [$€-407];[Red]\\-#,##0.00\\ [$€-407]", "3.50 €"),
        (5, '0" %"', "5 %"),
        (1234.5, "0.00E+00", "1234.5"),
        ("3,50", "@", "3,50"),
        ("007", "00000", "007"),
        ("a\r\nb", "General", "a\nb"),
        (True, "General", "TRUE"),
        (date(2024, 2, 1), "dd/mm/yy", "2024-02-01"),
        (datetime.fromisoformat("2024-02-01 09:30"), "m/d/yy h:mm", "2024-02-01 09:30"),
        (time(9, 30, 5), "h:mm:ss", "09:30:05"),
        (1.5, "[h]:mm:ss", "36:00:00"),
    ],
)
def test_cell_reads_as_it_is_shown(book, value, number_format, shown):
    with book.edit() as (workbook, sheet):
        sheet.write("C4", value, workbook.add_format({"num_format": number_format}))
    assert book.items() == [{"input": "q", "expected_output": shown}]


def test_integer_past_a_floats_precision_keeps_its_digits(book):
    with book.edit() as (_, sheet):
        sheet.write("C4", 777)
    [item] = book.replace(b"<v>777<", b"<v>9007199254740993<").items()
    assert item["expected_output"] == "9007199254740993"


def test_formula_gives_its_saved_result(book):
    with book.edit() as (_, sheet):
        sheet.write_formula("C4", "=6*7", value=42)
        sheet.write_formula("D4", "=1/0", value="#DIV/0!")
    assert book.items() == [
        {"input": "q", "expected_output": "42", "metadata": {"Column D": "#DIV/0!"}}
    ]
    with pytest.raises(Invalid, match=r"formula in C4 .* no saved result"):
        book.replace(b"<v>42</v>", b"<v></v>").items()


def test_titles_merged_cells_and_row_numbers(book):
    with book.edit() as (workbook, sheet):
        sheet.merge_range("A1:D1", "Our questions")
        sheet.merge_range("C4:C5", "yes")
        sheet.write("B5", "r")
        sheet.write("C7", "no question")
        sheet.write_blank("XFD1000000", None, workbook.add_format({"bold": True}))
    result = load(book.getvalue(), "items.xlsx")
    assert result.items == {
        4: {"input": "q", "expected_output": "yes"},
        5: {"input": "r", "expected_output": "yes"},
    }
    assert [error.row for error in result.errors] == [7]


def test_notes_and_hidden_sheets_are_passed_over(book):
    with book.edit() as (workbook, _):
        workbook.add_worksheet("Notes").write_column("A1", ["Read me", "One", "Two"])
        workbook.add_worksheet("Empty")
        old = workbook.add_worksheet("Old")
        old.write_column("A1", ["question", "old"])
        old.hide()
    assert book.items() == [{"input": "q"}]
    with pytest.raises(Invalid, match="'Items' and 'Old' both hold items"):
        book.replace(b' state="hidden"', b"").items()


def test_stray_cell_far_away_is_named(book):
    with book.edit() as (_, sheet):
        sheet.write("Z1000000", "x")
    with pytest.raises(TooLarge, match="Z1000000"):
        book.items()


@pytest.mark.parametrize("distinct", [True, False])
def test_text_that_unpacks_past_the_limit_is_refused(book, monkeypatch, distinct):
    with book.edit() as (_, sheet):
        sheet.write_column("B4", [f"{row * distinct}" + "x" * 30_000 for row in range(50)])
    monkeypatch.setattr(limits, "XLSX_EXPANDED_BYTES", limits.MIB)
    with pytest.raises(TooLarge, match="Unpacked"):
        book.items()


def test_damaged_workbook_is_refused(book):
    with book.edit():
        pass
    whole = book.getvalue()
    unclosed = book.replace(b"</sheetData>", b"<").getvalue()
    for content in (b"", b"question\nq", whole[:-100], whole[:500] + whole[600:], unclosed):
        with pytest.raises(Invalid, match="damaged"):
            load(content, "items.xlsx")
