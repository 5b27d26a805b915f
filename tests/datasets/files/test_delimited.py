import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app import limits
from opengrade_app.errors import Invalid, TooLarge
from tests.datasets.files.support import items, load

CLEAN = 'question,expected_answer,topic\nPrice?,"3,50",shop\n"Say ""hi""","one\ntwo",chat\n'
ITEMS = [
    {"input": "Price?", "expected_output": "3,50", "metadata": {"topic": "shop"}},
    {"input": 'Say "hi"', "expected_output": "one\ntwo", "metadata": {"topic": "chat"}},
]
HEADER, _, BODY = CLEAN.partition("\n")
SEMICOLONS = 'question;expected answer;topic\nPrice?;3,50;shop\n"Say ""hi""";"one\ntwo";chat'
SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "pipes": SEMICOLONS.replace(";", "|"),
    "declared separator": "sep=^\r\n" + SEMICOLONS.replace(";", "^"),
    "typed header": " Question ,EXPECTED\u00a0ANSWER:,topic\n" + BODY,
    "other names": "prompt,groundTruth,topic\n" + BODY,
    "titles": "Questions,,\nMade on,2024-05-01,\n,,\n" + CLEAN,
    "title with commas": "Prices, greetings, and more\n\n" + SEMICOLONS,
    "empty rows": f"\n\n{HEADER}\n,,\n{BODY} , ,\n\n",
    "empty columns": ',question,,expected_answer,topic,\n,Price?,,"3,50",shop,,\n'
    ',"Say ""hi""",,"one\ntwo",chat',
    "spaces after commas": CLEAN.replace(',"', ', "').replace(",shop", ", shop "),
    "header again": CLEAN.replace("shop\n", f"shop\n{HEADER}\n"),
    "pasted from a chat": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_file_reads_the_same_however_it_was_saved(how):
    assert items(SAVED_AS[how]) == ITEMS


def test_values_stay_text():
    [item] = items("input,expected_output,code,big\n007,1e3,TRUE,90071992547409931234\n")
    assert item == {
        "input": "007",
        "expected_output": "1e3",
        "metadata": {"code": "TRUE", "big": "90071992547409931234"},
    }


def test_code_keeps_its_indentation():
    assert items('input\n"    a\n    b\n"\n') == [{"input": "    a\n    b\n"}]


def test_single_column_keeps_its_commas():
    assert items('question\nA, or B?\n"C; D, or E?"') == [
        {"input": "A, or B?"},
        {"input": "C; D, or E?"},
    ]


def test_tsv_without_quoting_keeps_its_quotes():
    [item] = items('question\texpected\n"Hi" means?\t5" nail\n', "sheet.tsv")
    assert item == {"input": '"Hi" means?', "expected_output": '5" nail'}


def test_bad_rows_have_the_number_that_a_spreadsheet_shows():
    result = load('Title\n\nquestion,expected\n"a\nb",1\n,2\nshort\nc, or d,3\n\ne,4\nTotal,10\n')
    assert list(result.items) == [4, 6, 9]
    assert [error.row for error in result.errors] == [5, 7, 10]
    causes = ("'question' is empty", "3 cells, but the header has 2", "a total")
    assert all(cause in error.message for cause, error in zip(causes, result.errors, strict=True))


def test_no_column_is_lost():
    [item] = items("question,input,note,note,,Must Contain\nq,i,a,b,c,d\n")
    metadata = {"question": "q", "note": "a", "note (D)": "b", "Column E": "c", "must_contain": "d"}
    assert item == {"input": "i", "metadata": metadata}


def test_json_in_the_metadata_and_context_columns_is_read():
    rows = 'input,metadata,context,topic\na,"{""n"": 1}","[{""id"": 1}]",t\nb,plain,[1] A note,\n'
    assert items(rows) == [
        {"input": "a", "context": [{"id": 1}], "metadata": {"n": 1, "topic": "t"}},
        {"input": "b", "context": "[1] A note", "metadata": {"metadata": "plain"}},
    ]


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("a | b|", ["a", "b"]),
        ("7", ["7"]),
        ('"a\nb"', ["a", "b"]),
        ('"[1, ""a,b""]"', [1, "a,b"]),
        ('"Terms, in short|b"', ["Terms, in short", "b"]),
    ],
)
def test_document_ids(cell, ids):
    [item] = items(f"question,Expected Doc IDs\nq,{cell}")
    assert item["metadata"] == {"expected_doc_ids": ids}


@pytest.mark.parametrize("cell", ['"a, b"', "a;b", "\"['a', 'b']\""])
def test_ambiguous_document_ids_are_reported(cell):
    [error] = load(f"question,expected_doc_ids\nq,{cell}").errors
    assert (error.row, "expected_doc_ids" in error.message) == (2, True)


def test_mapping_overrides_the_suggestion():
    rows = "Frage;Antwort;Typ;intern\nWer?;Ich;question;x\nWo?;Hier;question;y\n"
    mapping = {"Frage": "input", "Antwort": "expected_output", "intern": "ignore"}
    first, _ = items(rows, mapping=mapping)
    assert first == {"input": "Wer?", "expected_output": "Ich", "metadata": {"Typ": "question"}}
    [item] = items("question,text\nq,t", mapping={"text": "input"})
    assert item == {"input": "t", "metadata": {"question": "q"}}


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", {}, "no rows"),
        ("question,expected\n", {}, "a header, but no rows"),
        ("a,b\n1,2", {}, "the header has 'a', 'b'"),
        ("question,Question\na,b", {}, "Row 1 has two columns named 'Question'"),
        ('question,b\nok,1\n"open,2\nlost,3\n', {}, "Row 3 has a cell that starts with a double"),
        ("question\ncafé".encode("cp1252"), {}, "Line 2 is not UTF-8.*CSV UTF-8"),
        ("question\nq".encode("utf-16"), {}, "Line 1 is not UTF-8"),
        ("%PDF", {"filename": "items.pdf"}, "A .pdf file cannot be imported"),
        (b"\xd0\xcf\x11\xe0", {"filename": "items.xls"}, "old .xls format"),
        (CLEAN, {"mapping": {"nope": "input"}}, "no column 'nope'"),
        (CLEAN, {"mapping": {"topic": "nope"}}, "cannot go to 'nope'"),
    ],
)
def test_unreadable_file_names_the_cause(content, arguments, message):
    with pytest.raises(Invalid, match=message):
        load(content, **arguments)


def test_nul_is_replaced():
    assert items("input,a\0\nb\0,c") == [{"input": "b\ufffd", "metadata": {"a\ufffd": "c"}}]


@pytest.mark.parametrize("limit", ["IMPORT_BYTES", "IMPORT_ROWS", "IMPORT_COLUMNS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(TooLarge):
        load(CLEAN)


@given(st.text(',;\t"\n\r {}[]:a1'), st.sampled_from(["", "input\n", "input,json_columns\n"]))
def test_any_text_gives_items_or_a_message(body, header):
    for filename in ("a.csv", "a.jsonl", "a"):
        try:
            result = load(header + body, filename)
        except Invalid as error:
            assert str(error)
        else:
            assert result.items or result.errors
