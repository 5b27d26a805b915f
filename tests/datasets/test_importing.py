import httpx
import psycopg
import pytest

from opengrade_app.datasets.files.columns import ITEM_FIELDS
from tests.offline import UNKNOWN, Lab, body


def content(dataset):
    return [{field: item[field] for field in ITEM_FIELDS} for item in dataset["items"]]


def test_good_rows_go_in_and_bad_ones_are_reported_by_number(lab):
    taken = {"input": "q", "key": "old", "metadata": {"expected_doc_ids": ["d"]}}
    dataset = lab.dataset([taken], task_type="rag_qa")
    sheet = (
        "key,question,expected_answer,expected_doc_ids,topic\n"
        "a,Price?,3,d1|d2,billing\n"
        "b,,3,d1,\n"
        "c,No documents?,3,,\n"
        "a,Twice?,3,d1,\n"
        "old,Taken?,3,d1,\n"
        f"{'k' * 201},Long?,3,d1,\n"
    )
    answer = body(lab.upload(dataset, sheet.encode()))
    assert [error["row"] for error in answer["errors"]] == [3, 4, 5, 6, 7]
    assert (answer["created"], answer["version"], answer["forked_from_dataset_id"]) == (1, 1, None)
    item = lab.read(dataset["id"])["items"][1]
    assert (item["input"], item["expected_output"]) == ("Price?", "3")
    assert item["metadata"] == {"expected_doc_ids": ["d1", "d2"], "topic": "billing"}


def test_a_file_with_nothing_to_import_makes_no_version(lab):
    dataset = lab.dataset(1)
    lab.evaluate(lab.experiment(dataset))
    assert lab.upload(dataset, b'input\nfine\n"never closed\nlost\n').status_code == 400
    assert lab.upload(dataset, b"").status_code == 400
    assert body(lab.upload(dataset, b"input,topic\n,billing\n"))["created"] == 0
    assert len(body(lab.api.get(f"{lab.path}/datasets"))) == 1
    assert lab.upload({"id": UNKNOWN}, b"input\nq\n").status_code == 404


def test_an_import_that_breaks_off_leaves_nothing_behind(lab, server):
    dataset = lab.dataset(1)
    lab.evaluate(lab.experiment(dataset))
    sheet = "key,input\n" + "".join(f"k{n},q{n}\n" for n in range(2000)) + "breaks-off,q\n"
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        rule = "ALTER TABLE dataset_items ADD CONSTRAINT fault CHECK (key <> 'breaks-off')"
        connection.execute(rule)
        with httpx.Client(base_url=lab.api.base_url, trust_env=False) as doomed:
            assert Lab(doomed, lab.project).upload(dataset, sheet.encode()).is_server_error
        connection.execute("ALTER TABLE dataset_items DROP CONSTRAINT fault")
    assert [each["n_items"] for each in body(lab.api.get(f"{lab.path}/datasets"))] == [1]


def test_a_mapping_sends_columns_to_fields(lab):
    dataset, sheet = lab.dataset(0), b"Frage;Antwort;Notiz\nPreis?;3,50;x\n"
    for mapping, status in [(None, 400), ('{"Frage": "nowhere"}', 400), ("[1]", 422), ("{", 422)]:
        assert lab.upload(dataset, sheet, mapping=mapping).status_code == status
    mapping = '{"Frage": "input", "Antwort": "expected_output", "Notiz": "ignore"}'
    body(lab.upload(dataset, sheet, mapping=mapping))
    [item] = lab.read(dataset["id"])["items"]
    assert (item["input"], item["expected_output"], item["metadata"]) == ("Preis?", "3,50", {})


def test_replacing_takes_a_whole_good_file_and_spares_a_version_in_use(lab):
    dataset = lab.dataset([{"input": "old", "key": "a"}])
    assert body(lab.upload(dataset, b"key,input\nb,fine\na,\n", replace=True))["created"] == 0
    assert lab.read(dataset["id"]) == dataset
    assert body(lab.upload(dataset, b"key,input\na,new\n", replace=True))["version"] == 1
    lab.experiment(dataset)
    successor = body(lab.upload(dataset, b"key,input\na,newer\n", replace=True))["dataset_id"]
    found = [lab.read(each)["items"] for each in (dataset["id"], successor)]
    assert [[item["input"] for item in items] for items in found] == [["new"], ["newer"]]


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_export_imports_to_equal_content(lab, format):
    awkward = [
        {"input": "=SUM(A1)", "expected_output": 4, "key": "007", "metadata": {"n": 2**70}},
        {"input": {"a": [1]}, "expected_output": "4", "context": "[1] cited", "actual_output": ""},
        {"input": " two\r\nlines ", "source_trace_id": "ab" * 16},
    ]
    dataset = lab.dataset(awkward + [{"input": f"q{n}"} for n in range(1200)], name='Frägen "1"/2')
    exported = lab.api.get(f"/datasets/{dataset['id']}/export", params={"format": format})
    assert exported.headers["content-disposition"].endswith(
        f"Fr%C3%A4gen%20%221%22%2F2-v1.{format}"
    )
    copy = lab.dataset(0)
    assert body(lab.upload(copy, exported.content, f"export.{format}"))["errors"] == []
    assert content(lab.read(copy["id"])) == content(dataset)
