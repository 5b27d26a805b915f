import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.offline import UNKNOWN, body


def test_omitted_fields_stay_and_null_clears(lab):
    dataset = lab.dataset(1)
    experiment, slot = lab.experiment(dataset), {"dataset_item_id": dataset["items"][0]["id"]}
    whole = {"actual_output": {"n": 2**70}, "context": {"latency_ms": 3}, "metadata": {"a": 1}}
    first = body(lab.put_outputs(experiment, slot | whole))
    assert first["upserted"] == 1 and whole.items() <= first["items"][0].items()
    [second] = body(lab.put_outputs(experiment, slot | {"context": None}))["items"]
    assert (whole | {"context": None, "id": first["items"][0]["id"]}).items() <= second.items()
    assert lab.get(experiment, "outputs") == [second]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"dataset_item_id": UNKNOWN}, 400),
        ({"repeat": 100}, 422),
        ({"repeat": -1}, 422),
        ({"context": {"latency_ms": "fast"}}, 422),
        ({"context": {"cost_usd": -1}}, 422),
        ({"output": "typo"}, 422),
    ],
)
def test_one_bad_output_refuses_them_all(lab, change, status):
    dataset = lab.dataset(1)
    experiment, good = lab.experiment(dataset), {"dataset_item_id": dataset["items"][0]["id"]}
    assert lab.put_outputs(experiment, good, good | change).status_code == status
    assert lab.get(experiment, "outputs") == []


def test_an_item_of_another_dataset_is_refused(lab):
    stranger = {"dataset_item_id": lab.dataset(1)["items"][0]["id"]}
    assert lab.put_outputs(lab.experiment(lab.dataset(1)), stranger).status_code == 400
    assert lab.put_outputs({"id": UNKNOWN}, stranger).status_code == 404


def test_only_a_real_change_makes_runs_stale(lab):
    dataset = lab.dataset(2)
    experiment = lab.experiment(dataset, [{"a": 1, "b": 2}, "a1"])
    [run] = lab.evaluate(experiment)["runs"]
    lab.answer(experiment, dataset, [{"b": 2, "a": 1}, "a1"])
    assert lab.totals(experiment)["exact_match"]["run_id"] == run["id"]

    lab.answer(experiment, dataset, [{"a": True, "b": 2}, None])
    summary = lab.get(experiment, "summary")
    assert (summary["evaluators"], summary["stale_evaluators"]) == ([], ["exact_match"])
    assert lab.totals(experiment, run_ids=run["id"])["exact_match"]["stale"]
    lab.evaluate(experiment)
    assert lab.get(experiment, "summary")["stale_evaluators"] == []


WRITE = st.fixed_dictionaries(
    {"repeat": st.integers(0, 1)},
    optional={
        "actual_output": st.none() | st.text('a\\\t\n"é', max_size=4) | st.integers(),
        "error": st.none() | st.text("a\\N\t\n", max_size=3),
    },
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(WRITE, max_size=3), max_size=3))
def test_however_writes_are_batched_the_last_value_of_each_field_comes_back(lab, batches):
    dataset = lab.dataset(1)
    experiment, item_id = lab.experiment(dataset), dataset["items"][0]["id"]
    expected = {}
    for batch in batches:
        body(lab.put_outputs(experiment, *({"dataset_item_id": item_id, **each} for each in batch)))
        for each in batch:
            expected.setdefault(each["repeat"], {"actual_output": None, "error": None}).update(each)
    fields = ("actual_output", "error", "repeat")
    stored = lab.get(experiment, "outputs")
    assert {row["repeat"]: {name: row[name] for name in fields} for row in stored} == expected


def upload(lab, experiment, content):
    path = f"/experiments/{experiment['id']}/outputs/import"
    return lab.api.post(path, files={"file": ("outputs.csv", content)})


def test_a_sheet_of_outputs_finds_items_by_key_or_input_and_repeats_them(lab):
    dataset = lab.dataset([{"input": "q0", "key": "k"}, {"input": "q1"}])
    experiment = lab.experiment(dataset)
    sheet = b"key,input,actual_output,latency_ms\n,q1,one,5\nk,reworded,zero,\n,q1,again,7\n"
    assert body(upload(lab, experiment, sheet))["upserted"] == 3
    stored = lab.get(experiment, "outputs")
    assert [(row["repeat"], row["actual_output"], row["context"]) for row in stored] == [
        (0, "zero", None),
        (0, "one", {"latency_ms": 5}),
        (1, "again", {"latency_ms": 7}),
    ]


def test_a_sheet_of_outputs_with_bad_rows_stores_none(lab):
    experiment = lab.experiment(lab.dataset(2))
    sheet = b"input,actual_output,cost_usd\nq0,a0,1\nq9,a9,1\nq1,a1,$2\nq1,a1,nan\n"
    answer = body(upload(lab, experiment, sheet))
    assert (answer["upserted"], [each["row"] for each in answer["errors"]]) == (0, [3, 4, 5])
    assert lab.get(experiment, "outputs") == []
    assert upload(lab, experiment, b"input,reply\nq0,a0\n").status_code == 400


TWINS = [{"input": "same", "key": "k"}, {"input": "same"}]


@pytest.mark.parametrize("rows", ["k,same,keyed\n,same,other", ",same,other\nk,same,keyed"])
def test_a_row_without_a_key_leaves_an_item_to_the_row_that_names_it(lab, rows):
    experiment = lab.experiment(lab.dataset(TWINS))
    body(upload(lab, experiment, f"key,input,actual_output\n{rows}\n"))
    stored = [(row["actual_output"], row["repeat"]) for row in lab.get(experiment, "outputs")]
    assert stored == [("keyed", 0), ("other", 0)]


@pytest.mark.parametrize(
    ("items", "rows"), [(TWINS, ",same,whose"), (TWINS[:1], ",same,whose\nk,same,keyed")]
)
def test_a_row_whose_item_is_in_doubt_is_refused(lab, items, rows):
    experiment = lab.experiment(lab.dataset(items))
    answer = body(upload(lab, experiment, f"key,input,actual_output\n{rows}\n"))
    [error] = answer["errors"]
    assert (answer["upserted"], error["row"]) == (0, 2) and "key" in error["message"]


def test_an_empty_cell_does_not_borrow_the_items_own_output(lab):
    dataset = lab.dataset([{"input": "q", "expected_output": "a", "actual_output": "a"}])
    experiment = lab.experiment(dataset)
    body(upload(lab, experiment, "input,actual_output\nq,\n"))
    [result] = lab.evaluate(experiment)["runs"][0]["results"]
    assert (result["score"], result["label"]) == (0, "FAIL")
    assert result["metadata"] == {"missing_output": True}
