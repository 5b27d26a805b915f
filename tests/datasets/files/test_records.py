import json

import pytest

from opengrade_app.errors import Invalid
from tests.datasets.files.support import items, load

RECORDS = [
    {"question": "a\u2028b", "expected_answer": 2**70, "expected_doc_ids": [1], "topic": "t"},
    {"input": {"messages": []}, "expected_output": False, "metadata": {"n": 1.5}},
]
ITEMS = [
    {
        "input": "a\u2028b",
        "expected_output": 2**70,
        "metadata": {"expected_doc_ids": [1], "topic": "t"},
    },
    RECORDS[1],
]
LINES = "\n".join(json.dumps(record, ensure_ascii=False) for record in RECORDS)


@pytest.mark.parametrize("filename", ["a.json", "a.JSONL", "a.txt"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff\n" + LINES.replace("\n", "\r\n\r\n") + "\n",
        json.dumps(RECORDS, indent=2),
        json.dumps({"name": "set", "tags": ["a"], "items": RECORDS}),
        f"```json\n{json.dumps(RECORDS, indent=2)}\n```",
    ],
    ids=["lines", "Windows", "list", "wrapped", "pasted"],
)
def test_every_layout_reads_the_same(filename, content):
    assert items(content, filename) == ITEMS


def test_one_item_is_not_mistaken_for_a_wrapper():
    item = {"input": "q", "context": [{"id": "a"}]}
    assert items(json.dumps(item), "a.jsonl") == [item]


def test_bad_lines_are_reported_and_the_rest_kept():
    lines = ['{"input": oops}', '{"input": "a"}', "", "[1]", '{"input": NaN}', "{}", '{"input": 0}']
    result = load("\n".join(lines), "a.jsonl")
    assert result.items == {2: {"input": "a"}, 7: {"input": 0}}
    assert [error.row for error in result.errors] == [1, 4, 5, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"input": "a"},\n{"input": "b"}\n', "not valid JSON.*line 4"),
        ('{"train": [{"input": "a"}], "test": [{"input": "b"}]}', "several lists"),
        ('["a", "b"]', "Row 1: It is not a JSON object"),
        ("[]", "no rows"),
    ],
)
def test_unreadable_document_names_the_cause(content, message):
    with pytest.raises(Invalid, match=message):
        load(content, "a.json")
