import json

import pytest

from tests.offline import UNKNOWN, body
from tests.support import wait_for

TWO_MODELS = "Question,Correct answer,old output,new output,topic\nq1,a1,a1,a1,x\nq2,a2,no,a2,y\n"


@pytest.fixture
def send(lab):
    def post(content, route="uploads", **plan):
        files, data = {"file": ("quiz.csv", content)}, {"plan": json.dumps(plan)}
        return lab.api.post(f"{lab.path}/{route}", files=files, data=data)

    return post


def outputs(lab, experiment_id):
    return body(lab.api.get(f"/experiments/{experiment_id}/outputs"))


def mean(lab, experiment_id):
    path = f"/experiments/{experiment_id}"
    wait_for(lambda: body(lab.api.get(path))["status"] == "completed")
    return body(lab.api.get(f"{path}/summary"))["evaluators"][0]["mean_score"]


def test_a_preview_suggests_targets_and_stores_nothing(lab, send):
    shown = body(send(TWO_MODELS + ",a3,a3,a3,z\n", "uploads/preview", make_experiments=True))
    targets = [column["target"] for column in shown["columns"]]
    assert targets == ["input", "expected_output", "actual_output", "actual_output", "metadata"]
    assert [error["row"] for error in shown["errors"]] == [4]
    assert (shown["name"], shown["n_rows"], shown["problem"]) == ("quiz", 3, None)
    assert body(lab.api.get(f"{lab.path}/datasets")) == []


def test_each_output_column_becomes_a_scored_experiment(lab, send):
    done = body(send(TWO_MODELS, make_experiments=True, evaluators=["exact_match"]), 201)
    old, new = done["experiment_ids"]
    assert (mean(lab, old), mean(lab, new)) == (0.5, 1)
    made = body(lab.api.get(f"/experiments/{new}"))
    assert (made["name"], made["baseline_experiment_id"]) == ("new output", old)
    item = lab.read(done["dataset_id"])["items"][0]
    assert (item["actual_output"], item["metadata"]) == (None, {"topic": "x"})


def test_outputs_stay_with_their_rows_round_bad_and_equal_ones(lab, send):
    sheet = "key,input,output,latency_ms\nk,same,first,1\n,same,bad,slow\n,,x,1\n,same,last,3\n"
    done = body(send(sheet, make_experiments=True), 201)
    assert [error["row"] for error in done["errors"]] == [3, 4]
    stored = outputs(lab, done["experiment_ids"][0])
    assert [(each["actual_output"], each["context"], each["repeat"]) for each in stored] == [
        ("first", {"latency_ms": 1}, 0),
        ("last", {"latency_ms": 3}, 0),
    ]


def test_an_empty_cell_fails_though_the_item_has_an_output_of_its_own(lab, send):
    dataset = lab.dataset([{"input": "q", "expected_output": "a", "actual_output": "a"}])
    plan = {"make_experiments": True, "dataset_id": dataset["id"], "evaluators": ["exact_match"]}
    assert mean(lab, body(send("input,output\nq,\n", **plan), 201)["experiment_ids"][0]) == 0


def test_answers_to_a_dataset_must_all_find_their_items(lab, send):
    plan = {"make_experiments": True, "dataset_id": lab.dataset()["id"]}
    sheet = "input,output\nq0,a0\nstranger,a\n"
    assert "no row for 2 of" in body(send(sheet, "uploads/preview", **plan))["notes"][0]
    assert "Row 3" in body(send(sheet, **plan), 400)["detail"]
    assert body(lab.api.get(f"{lab.path}/experiments")) == []


def test_replacing_with_a_bad_row_loses_nothing(lab, send):
    dataset = lab.dataset()
    body(send("input,topic\nq,x\n,y\n", dataset_id=dataset["id"], replace=True), 400)
    assert lab.read(dataset["id"])["items"] == dataset["items"]


@pytest.mark.parametrize(
    ("plan", "status"),
    [
        ({"targets": ["input"]}, 400),
        ({"targets": ["input", *["ignore"] * 4]}, 400),
        ({"targets": ["input", "nowhere", "actual_output", "ignore", "ignore"]}, 400),
        ({"targets": ["input", "cost_usd", "actual_output", "actual_output", "ignore"]}, 400),
        ({"evaluators": ["no such kind"]}, 400),
        ({"metrics_set_id": UNKNOWN}, 404),
        ({"dataset_id": UNKNOWN}, 404),
        ({"typo": 1}, 422),
    ],
)
def test_a_refused_upload_leaves_nothing_behind(lab, send, plan, status):
    body(send(TWO_MODELS, make_experiments=True, **plan), status)
    assert body(lab.api.get(f"{lab.path}/datasets")) == []


def test_a_preview_shows_columns_even_before_they_are_mapped(send):
    sheet = "Frage,Antwort\nPreis?,3\n,4\n"
    unmapped = body(send(sheet, "uploads/preview"))
    assert "No column holds the input" in unmapped["problem"]
    assert unmapped["columns"][1] == {
        "name": "Antwort",
        "target": "metadata",
        "examples": ["3", "4"],
    }
    mapped = body(send(sheet, "uploads/preview", targets=["input", "expected_output"]))
    assert (mapped["problem"], mapped["errors"][0]["row"]) == (None, 3)
