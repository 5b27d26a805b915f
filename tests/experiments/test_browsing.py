import csv
import io
import json
import uuid

import pytest

from opengrade_app.db.engine import transaction
from opengrade_app.experiments.board import list_board
from opengrade_app.experiments.browse_schemas import BoardListing
from opengrade_app.experiments.distributions import score_distributions


def test_the_board_sorts_by_current_score_and_pages(lab, database):
    dataset = lab.dataset(1)
    names = ("middle", "best", "worst", "stale", "unscored")
    made = {name: lab.experiment(dataset, name=name) for name in names}
    for name, score in [("worst", 1), ("middle", 0.5), ("best", 0.9), ("worst", 0.1), ("stale", 1)]:
        lab.score(made[name], dataset, [score])
    lab.answer(made["stale"], dataset, ["changed"])
    lab.api.put(f"{lab.path}/experiment-aliases/main", json={"experiment_id": made["best"]["id"]})

    def board(**listing):
        with transaction() as session:
            return list_board(session, uuid.UUID(lab.project["id"]), BoardListing(**listing))

    def order(**listing):
        return [row.experiment.name for row in board(**listing).rows]

    by_score = {"sort": "score", "evaluator": "quality"}
    assert order(**by_score) == ["best", "middle", "worst", "unscored", "stale"]
    assert order(**by_score, descending=False, limit=2, offset=1) == ["middle", "best"]
    assert order(search="ST", sort="name", descending=False) == ["best", "stale", "worst"]
    page = board(**by_score, limit=1)
    assert (page.total, [column.metric for column in page.columns]) == (5, ["quality"])
    assert (page.rows[0].aliases, page.rows[0].scores[0].mean_score) == (["main"], 0.9)
    assert board(search="stale").rows[0].stale_evaluators == ["quality"]


@pytest.fixture
def scored(lab):
    dataset = lab.dataset(4)
    experiment = lab.experiment(dataset, ["a0", "a1", "=1+1", None])
    lab.answer(experiment, dataset, [None, "no", None, None], repeat=1)
    lab.evaluate(experiment)
    lab.score(experiment, dataset, [0.7, 1, 0.3, "ERROR"], threshold=0.5)
    return experiment


@pytest.mark.parametrize(
    ("params", "inputs", "total"),
    [
        ({"limit": 2, "offset": 1}, "q1 q2", 4),
        ({"label": "FAIL"}, "q1 q2 q3", 3),
        ({"label": "FAIL", "evaluator": "quality"}, "q2", 1),
        ({"label": "FAIL", "search": "Q3"}, "q3", 1),
        ({"label": "ERROR"}, "q3", 1),
        ({"flaky": True}, "q1", 1),
        ({"search": "%"}, "", 0),
        ({"sort": "worst", "evaluator": "quality"}, "q2 q0 q1 q3", 4),
        ({"sort": "best", "metric": "quality", "limit": 2}, "q1 q0", 4),
        ({"evaluator": "quality", "score_from": 0.7, "score_below": 0.8}, "q0", 1),
    ],
)
def test_items_filter_sort_and_page(lab, scored, params, inputs, total):
    page = lab.get(scored, "items", **params)
    assert ([item["input"] for item in page["items"]], page["total"]) == (inputs.split(), total)


def test_an_item_comes_with_each_repeats_output_and_scores(lab, scored):
    [item] = lab.get(scored, "items", flaky=True)["items"]
    assert [
        (each["actual_output"], [(score["metric"], score["label"]) for score in each["scores"]])
        for each in item["repeats"]
    ] == [("a1", [("exact_match", "PASS"), ("quality", "PASS")]), ("no", [("exact_match", "FAIL")])]


def test_distributions_count_item_means(scored, database):
    with transaction() as session:
        found = score_distributions(session, scored["id"])
    assert {
        each.metric: {bar.low: bar.n_items for bar in each.bins if bar.n_items} for each in found
    } == {"exact_match": {0: 2, 0.5: 1, 0.9: 1}, "quality": {0.3: 1, 0.7: 1, 0.9: 1}}


def test_results_export_a_row_for_each_repeat_and_no_formula(lab, scored):
    path = f"/experiments/{scored['id']}/export"
    lines = lab.api.get(path, params={"format": "jsonl"}).text.splitlines()
    records = [json.loads(line) for line in lines]
    assert [(each["actual_output"], each["quality.score"]) for each in records] == [
        *[("a0", 0.7), ("a1", 1), ("no", None), ("=1+1", 0.3), (None, None)]
    ]
    rows = list(csv.DictReader(io.StringIO(lab.api.get(path).content.decode("utf-8-sig"))))
    assert [row["actual_output"] for row in rows] == ["a0", "a1", "no", "'=1+1", ""]
    assert (rows[-1]["exact_match.label"], rows[-1]["quality.label"]) == ("FAIL", "ERROR")
