import csv
import io
import uuid

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from opengrade_app import jsontext
from opengrade_app.datasets.files.writing import write_csv, write_items_csv, write_jsonl
from tests.datasets.files.support import items
from tests.strategies import json_values, storable_text

present = json_values.filter(lambda value: value is not None)
dataset_items = st.fixed_dictionaries(
    {"input": present.filter(lambda value: not isinstance(value, str) or value.strip())},
    optional={
        "key": storable_text,
        "expected_output": present,
        "actual_output": present,
        "context": present,
        "metadata": st.dictionaries(storable_text, json_values, min_size=1, max_size=3),
    },
)


def cells(columns, rows):
    text = b"".join(write_csv(columns, rows)).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_text_cannot_run_as_a_formula(text):
    assert cells([text], [{text: text}]) == [[f"'{text}"], [f"'{text}"]]


def test_values_other_than_text():
    row = {"n": -0.5, "big": 2**70, "none": None, "json": {"a": [True]}, "id": uuid.UUID(int=0)}
    assert cells(list(row), [row])[1] == ["-0.5", str(2**70), "", '{"a":[true]}', str(row["id"])]


def test_rows_are_written_as_they_come():
    rows = iter([{"a": 1}] * 5000)
    next(write_jsonl(rows))
    assert next(rows, None) is not None


@settings(max_examples=200)
@given(st.lists(dataset_items, min_size=1, max_size=4))
@example([{"input": "=1", "expected_output": "'=1", "actual_output": "'a", "context": "[1]"}])
@example([{"input": 4, "expected_output": "4", "actual_output": "", "key": " a\r\n"}])
@example([{"input": "a"}, {"input": "Total", "expected_output": "10"}])
def test_export_imports_to_equal_content(exported):
    for filename, chunks in [("a.csv", write_items_csv), ("a.jsonl", write_jsonl)]:
        imported = items(b"".join(chunks(exported)), filename)
        assert jsontext.digest(imported) == jsontext.digest(exported)
