from statistics import fmean

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opengrade_app.db.engine import transaction
from opengrade_app.experiments.results import load_scores, select_runs
from opengrade_app.experiments.service import get_experiment
from tests.offline import UNKNOWN, body


def test_every_repeat_is_scored_and_each_item_weighs_the_same(lab):
    dataset = lab.dataset(2)
    experiment = lab.experiment(dataset, ["a0", "a1"])
    for repeat in (1, 2, 3):
        lab.answer(experiment, dataset, ["no", None], repeat)
    [run] = lab.evaluate(experiment)["runs"]
    assert [each["repeat"] for each in run["results"]] == [0, 1, 2, 3, 0]
    expected = {"n_items": 2, "n_repeats": 4, "n_flaky": 1, "mean_score": 0.625, "pass_rate": 0.625}
    assert expected.items() <= lab.totals(experiment)["exact_match"].items()


def test_errors_are_counted_beside_the_mean_and_never_in_it(lab):
    dataset = lab.dataset(10)
    experiment = lab.experiment(dataset)
    lab.score(experiment, dataset, [1] * 6 + ["ERROR"] * 3 + ["SKIPPED"])
    expected = {"n_items": 10, "n_scored": 6, "n_error": 3, "n_skipped": 1, "mean_score": 1}
    assert (expected | {"status": "error"}).items() <= lab.totals(experiment)["quality"].items()


RESULT = st.sampled_from([0.0, 0.25, 1.0, "ERROR", "SKIPPED"])


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(RESULT, min_size=1, max_size=3), min_size=1, max_size=5))
def test_stored_totals_and_loaded_scores_agree_with_a_plain_count(lab, database, items):
    dataset = lab.dataset(len(items))
    experiment = lab.experiment(dataset)
    results = [
        {"dataset_item_id": item["id"], "repeat": n, "label" if type(x) is str else "score": x}
        for item, repeats in zip(dataset["items"], items, strict=True)
        for n, x in enumerate(repeats)
    ]
    body(lab.submit(experiment, {"name": "m", "threshold": 0.5, "results": results[::-1]}), 201)
    values = [[x for x in repeats if type(x) is float] for repeats in items]
    scored = [each for each in values if each]
    totals = lab.totals(experiment)["m"]
    assert totals["n_scored"] == len(scored) == len(items) - totals["n_error"] - totals["n_skipped"]
    assert totals["n_error_repeats"] == sum(repeats.count("ERROR") for repeats in items)
    assert totals["n_flaky"] == sum(min(each) < 0.5 < max(each) for each in scored)
    assert totals["mean_score"] == pytest.approx(fmean(map(fmean, scored)) if scored else None)
    with transaction() as session:
        view = get_experiment(session, experiment["id"])
        [run] = select_runs(session, view)
        loaded = load_scores(session, view, [run])[run.id]["m"]
    assert [each.mean for each in loaded] == [fmean(each) if each else None for each in values]
    assert [len(each.labels) for each in loaded] == [len(repeats) for repeats in items]


def test_items_pair_by_question_and_occurrence_across_datasets(lab, database):
    def keys(items):
        dataset = lab.dataset(items)
        experiment = lab.experiment(dataset)
        lab.score(experiment, dataset, [1] * len(items))
        with transaction() as session:
            view = get_experiment(session, experiment["id"])
            [scores] = load_scores(session, view, select_runs(session, view)).values()
        return [each.pairing_key for each in scores["quality"]]

    question = {"input": {"a": 1, "b": 2}, "expected_output": "x"}
    answered = {"input": {"b": 2, "a": 1}, "expected_output": "x", "actual_output": "y"}
    first, twin = keys([question, question])
    changed, same = keys([question | {"expected_output": "z"}, answered])
    assert same == first and len({first, twin, changed}) == 3


def test_runs_and_evaluators_can_be_chosen(lab):
    dataset = lab.dataset(1)
    experiment, other = lab.experiment(dataset, ["a0"]), lab.experiment(dataset)
    old, new = (lab.score(experiment, dataset, [score]) for score in (0, 1))
    lab.evaluate(experiment)
    assert lab.totals(experiment, run_ids=old["id"])["quality"]["mean_score"] == 0
    assert list(lab.totals(experiment, evaluator_ids=new["evaluator_id"])) == ["quality"]
    assert lab.totals(experiment, evaluator_ids=UNKNOWN) == {}
    for run_ids in ([lab.score(other, dataset, [1])["id"]], [old["id"], new["id"]]):
        answer = lab.api.get(
            f"/experiments/{experiment['id']}/summary", params={"run_ids": run_ids}
        )
        assert answer.status_code == 400


def test_group_by_gives_totals_for_each_value_and_for_items_without_one(lab):
    key = 'it\'s "the" topic'
    values = ["billing", "billing", True, None]
    dataset = lab.dataset([{"input": "q", "metadata": {key: value}} for value in values])
    experiment = lab.experiment(dataset)
    lab.score(experiment, dataset, [1, 0, 1, "ERROR"])
    groups = lab.get(experiment, "summary", group_by=key)["groups"]
    assert [
        (group["value"], row["n_items"], row["mean_score"])
        for group in groups
        for row in group["evaluators"]
    ] == [("billing", 2, 0.5), ("true", 1, 1), (None, 1, None)]
