"""Real models' outputs and scores, against figures that were computed apart from this code."""

import csv
import json
from collections import defaultdict

import pytest

from tests.offline import load_gsm8k


@pytest.fixture
def expected(shared):
    return json.loads((shared / "data" / "expected.json").read_text())


def test_gsm8k_counts_and_mcnemar_p_values(api, project, shared, expected):
    lab, models = load_gsm8k(api, project, shared)
    statuses = []
    for names, figures in expected["gsm8k"]["pairs"].items():
        candidate, baseline = names.split(" vs ")
        (found,) = lab.compare(models[candidate], models[baseline])["metrics"]

        both, fixed, broken, neither = figures["efgh"]
        assert found["candidate"] * 660 == pytest.approx(expected["gsm8k"]["correct"][candidate])
        assert found["baseline"] * 660 == pytest.approx(expected["gsm8k"]["correct"][baseline])
        assert (found["n_fixed"], found["n_broken"]) == (fixed, broken)
        assert found["n_tied"] == both + neither
        assert found["p_value"] == pytest.approx(figures["exact_mcnemar_p"], rel=1e-5, abs=0)
        statuses.append(found["status"])
    assert statuses == ["unchanged", "improved", "improved"]


def test_alpacaeval_win_rates(new_lab, shared, expected):
    scores, slices = defaultdict(dict), {}
    with (shared / "data" / "noncommercial" / "alpacaeval_scores.csv").open() as file:
        for row in csv.DictReader(file):
            scores[row["model"]][row["item_id"]] = float(row["score"])
            slices[row["item_id"]] = row["slice"]
    lab = new_lab([{"slice": name} for name in slices.values()])
    models = {
        model: lab.experiment(model, win=[by_item[item] for item in slices])
        for model, by_item in scores.items()
    }

    statuses = {}
    for model, figures in expected["alpacaeval"].items():
        found = lab.compare(models[model], models["gpt-3.5-turbo-1106"], group_by="slice")
        (metric,) = found["metrics"]
        assert 100 * metric["candidate"] == pytest.approx(figures["win_rate"], abs=1e-6)
        assert (
            metric["n_paired"] == sum(each["n_items"] for each in found["groups"]) == figures["n"]
        )
        statuses[model] = metric["status"]
    assert statuses["claude-2"] == statuses["gpt-3.5-turbo-1106_verbose"] == "improved"
    assert statuses["gpt-3.5-turbo-1106_concise"] == "unchanged"
