import pytest

from tests.offline import ABSENT


def numbers(page):
    return [int(item["input"].split()[1]) for item in page["items"]]


@pytest.fixture
def ranked(new_lab):
    """A function that asks for the items of one comparison, each of which changed differently."""
    lab = new_lab([{"topic": "odd" if n % 2 else "even"} for n in range(7)] + [{}])
    baseline = lab.experiment(quality=[0.6, 0.9, 1.0, 0.2, 0.7, 0.8, 0.502, 0.8])
    candidate = lab.experiment(quality=[0.9, 0.7, 0.1, 0.8, 0.7, "ERROR", 0.498, ABSENT])
    return lambda **params: lab.compare(candidate, baseline, "/items", **params)


def test_items_come_worst_first(ranked):
    page = ranked()
    assert numbers(page) == [2, 1, 6, 5, 7, 4, 0, 3]
    assert [(item["delta"], item["status"]) for item in page["items"]] == [
        (-0.9, "regression"),
        (-0.2, "regression"),
        (-0.004, "regression"),
        (None, "unavailable"),
        (None, "unavailable"),
        (0, "unchanged"),
        (0.3, "improved"),
        (0.6, "improved"),
    ]


def test_filters(ranked):
    assert numbers(ranked(regressions_only=True)) == numbers(ranked(change="worse")) == [2, 1, 6]
    assert numbers(ranked(change="broken")) == [2, 6]
    assert numbers(ranked(change="fixed")) == [3]
    assert numbers(ranked(change="changed")) == [2, 1, 6, 0, 3]
    assert numbers(ranked(change="unpaired")) == [5, 7]
    assert numbers(ranked(group_by="topic", group="odd", change="changed")) == [1, 3]
    assert numbers(ranked(group_by="topic")) == [7]
    assert ranked(group_by="topic", group="neither")["total"] == 0


def test_pages_cover_every_item_once(ranked):
    pages = [ranked(limit=3, offset=offset) for offset in (0, 3, 6, 9)]
    assert [n for page in pages for n in numbers(page)] == numbers(ranked())
    assert [(page["total"], page["next_offset"]) for page in pages] == [
        (8, 3),
        (8, 6),
        (8, None),
        (8, None),
    ]


def test_each_side_has_its_output_or_the_items_own(new_lab):
    lab = new_lab(1)
    lab.use_dataset([{"input": "Sum?", "expected_output": "4", "actual_output": "4", "key": "a"}])
    evaluator = lab.lab.evaluator(name="exact")
    baseline = lab.experiment()
    candidate = lab.experiment(outputs=[{"actual_output": "42", "context": {"latency_ms": 9}}])
    body = {"evaluator_ids": [evaluator["id"]]}
    runs = [
        lab.call("POST", f"/experiments/{each}/evaluate", body)["runs"][0]
        for each in (candidate, baseline)
    ]

    (item,) = lab.compare(candidate, baseline, "/items")["items"]

    assert (item["key"], item["input"], item["expected_output"]) == ("a", "Sum?", "4")
    fields = ["actual_output", "context", "score", "label", "run_id"]
    ours, theirs = ([item[side][field] for field in fields] for side in ("candidate", "baseline"))
    assert ours == ["42", {"latency_ms": 9}, 0, "FAIL", runs[0]["id"]]
    assert theirs == ["4", None, 1, "PASS", runs[1]["id"]]
    assert item["candidate"]["explanation"] == runs[0]["results"][0]["explanation"]


def test_repeats_show_their_mean_and_an_output_that_got_the_majoritys_label(new_lab):
    lab = new_lab(1)
    baseline, candidate = lab.experiment(right=[1]), lab.experiment()
    for repeat, text in enumerate(["good", "bad", "bad", "lost"]):
        lab.put_outputs(candidate, [{"actual_output": text, "repeat": repeat}])
    lab.score(candidate, "right", [(1, 0, 0, "ERROR")])

    side = lab.compare(candidate, baseline, "/items")["items"][0]["candidate"]

    assert (side["label"], side["actual_output"]) == ("FAIL", "bad")
    assert side["score"] == pytest.approx(1 / 3)
    assert side["metadata"]["repeats"] == {
        "n": 4,
        "pass_rate": pytest.approx(1 / 3),
        "std": pytest.approx(0.4714, abs=1e-4),
        "flaky": True,
        "scores": [1, 0, 0, None],
        "labels": ["PASS", "FAIL", "FAIL", "ERROR"],
    }


def test_where_lower_is_better_the_largest_rise_is_first(new_lab):
    lab = new_lab(3)
    baseline, candidate = lab.experiment(), lab.experiment()
    lab.score(baseline, "steps", [5, 5, 5], direction="lower")
    lab.score(candidate, "steps", [1, 9, 6], direction="lower")
    assert numbers(lab.compare(candidate, baseline, "/items")) == [1, 2, 0]


def test_items_of_mismatched_configs_are_not_ranked(new_lab):
    lab = new_lab(2)
    baseline, candidate = lab.experiment(judge=[1, 1]), lab.experiment()
    lab.score(candidate, "judge", [1, 0], config={"version": 2})
    items = lab.compare(candidate, baseline, "/items")["items"]
    assert [(item["status"], item["delta"]) for item in items] == [("unavailable", None)] * 2


def test_one_of_several_metrics_must_be_chosen(new_lab):
    lab = new_lab(1)
    baseline, candidate = lab.experiment(a=[1], b=[1]), lab.experiment(a=[1], c=[1])
    assert lab.compare(candidate, baseline, "/items")["metric"] == "a"
    run = lab.score(candidate, "b", [0])

    response = lab.api.get(f"/experiments/{candidate}/compare/{baseline}/items")

    assert response.status_code == 400
    assert "a and b" in response.json()["detail"]
    for choice in ({"evaluator_id": run["evaluator_id"]}, {"metric": "b"}):
        assert lab.compare(candidate, baseline, "/items", **choice)["items"][0]["delta"] == -1


def test_stale_scores_and_other_datasets_are_refused(new_lab):
    lab = new_lab(1)
    baseline, stale = lab.experiment(right=[1]), lab.experiment("edited", right=[1])
    lab.put_outputs(stale, [{"actual_output": "new"}])
    lab.add_items([{"input": "more"}])
    for candidate, advice in ((stale, "score it again"), (lab.experiment(right=[1, 1]), "dataset")):
        response = lab.api.get(f"/experiments/{candidate}/compare/{baseline}/items")
        assert response.status_code == 400
        assert advice in response.json()["detail"]
