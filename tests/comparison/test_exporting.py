import csv
import io
import json


def read_csv(response):
    assert response.headers["content-type"].startswith("text/csv")
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_metrics_and_their_slices(api, new_lab):
    lab = new_lab([{"topic": "=1+1"}] * 5 + [{}] * 5)
    baseline, candidate = lab.experiment(right=[1] * 10), lab.experiment(right=[0] * 5 + [1] * 5)
    path = f"/experiments/{candidate}/compare/{baseline}/export"

    rows = read_csv(api.get(path, params={"group_by": "topic"}))
    (record,) = map(json.loads, api.get(path, params={"format": "jsonl"}).text.splitlines())

    assert [(row["group_by"], row["group"], row["delta"]) for row in rows] == [
        ("", "", "-0.5"),
        ("topic", "'=1+1", "-1.0"),
        ("topic", "", "0.0"),
    ]
    assert list(record) == list(rows[0])
    assert record["ci_low"] == lab.compare(candidate, baseline)["metrics"][0]["ci_low"]
    assert (record["candidate_n_scored"], record["baseline_pass_rate"]) == (10, 1)


def test_every_item_that_the_filter_keeps_beyond_one_page(api, new_lab):
    lab = new_lab(1300)
    outputs = [{"actual_output": "=HYPERLINK(1)"}] * 1299 + [{"actual_output": 9007199254740993}]
    baseline = lab.experiment(quality=[1] * 1300)
    candidate = lab.experiment(outputs=outputs, quality=[1] * 100 + [0.2] * 1199 + [0])
    path = f"/experiments/{candidate}/compare/{baseline}/items/export"

    rows = read_csv(api.get(path, params={"change": "broken"}))
    records = [json.loads(line) for line in api.get(path, params={"format": "jsonl"}).iter_lines()]

    assert (len(rows), len({record["dataset_item_id"] for record in records})) == (1200, 1300)
    assert [row["candidate_actual_output"] for row in rows[:2]] == [
        "9007199254740993",
        "'=HYPERLINK(1)",
    ]
    assert (records[1]["candidate_actual_output"], records[1]["delta"]) == ("=HYPERLINK(1)", -0.8)
