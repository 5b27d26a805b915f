import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.support import MARKUP, assert_inert, link, press, rows
from tests.model_server import Said, model
from tests.offline import Lab

__all__ = ["model"]


@pytest.fixture
def lab(api, project):
    return Lab(api, project)


def visit(page, lab, experiment):
    page.goto(f"/projects/{lab.project['slug']}/experiments/{experiment['id']}")


def choose_judge(page, lab, n_items):
    lab.evaluator("custom_judge", "polite", criteria="It is polite.", scale="binary")
    visit(page, lab, lab.experiment(lab.dataset(n_items), [f"a{n}" for n in range(n_items)]))
    press(page, "Score")
    page.get_by_label("polite (judge)").check()
    press(page, "Continue")


def test_every_count_leads_to_its_items(page, lab):
    dataset = lab.dataset(6)
    experiment = lab.experiment(dataset, [MARKUP] * 6, name=MARKUP)
    lab.score(experiment, dataset, [1, 0.95, 0.25, 0.3, "ERROR", "SKIPPED"], threshold=0.5)
    visit(page, lab, experiment)
    expect(
        page.get_by_text("50% of 4 scored items pass quality. The grader failed")
    ).to_be_visible()
    items = rows(page, "Items")
    expect(items).to_have_count(6)
    assert_inert(page)
    for name, questions in {
        "1 error": ["q4"],
        "1 skipped": ["q5"],
        "2 items from 0.9 to 1": ["q0", "q1"],
        "1 item from 0.3 to 0.4": ["q3"],
        "Show all": [f"q{n}" for n in range(6)],
        "Fail": ["q2", "q3"],
    }.items():
        link(page, name).click()
        expect(items).to_contain_text(questions)
        expect(items).to_have_count(len(questions))
    page.get_by_label("Order").select_option("best")
    expect(items).to_contain_text(["q3", "q2"])

    with page.expect_download() as download:
        link(page, "Export as CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert [row["quality.label"] for row in csv.DictReader(file)][-2:] == ["ERROR", "SKIPPED"]


def test_changed_outputs_are_flagged_and_scored_again(page, lab):
    dataset = lab.dataset(2)
    experiment = lab.experiment(
        dataset, ["a0", "a1"], model_config={"k": 5}, git={"commit": "abc123", "branch": "tuning"}
    )
    lab.evaluate(experiment)
    visit(page, lab, experiment)
    expect(page.get_by_text("100% of 2 scored items pass")).to_be_visible()
    lab.answer(experiment, dataset, ["a0", "wrong"], repeat=1)
    expect(page.get_by_text("The outputs changed after exact_match")).to_be_visible()

    press(page, "Score")
    expect(page.get_by_label("exact_match")).to_be_checked()
    press(page, "Continue")
    link(page, "1 flaky").click()
    expect(rows(page, "Items")).to_have_text([re.compile("q1.*Repeat 0.*Pass.*Repeat 1.*Fail")])
    link(page, "Details").click()
    expect(rows(page, "Runs")).to_contain_text(["Current", "Stale"])
    expect(page.get_by_role("main")).to_contain_text(re.compile("Params.*k.*5.*Git.*abc123", re.S))

    press(page, "Delete try")
    press(page, "Delete experiment")
    expect(page.get_by_text("No experiments yet")).to_be_visible()


def test_a_judge_is_priced_before_it_is_called(page, lab, model):
    model.script = lambda call: "Seems fine." if call.data["output"] < "a3" else None
    choose_judge(page, lab, 6)
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"6 calls to gpt.*about \$0\.00"))
    assert model.calls == []
    press(page, "Start scoring")
    expect(page.get_by_text("3 of 6 replies from gpt-4o-mini could not be read")).to_be_visible(
        timeout=60_000
    )
    expect(link(page, "3 errors")).to_be_visible()


def test_a_judge_shows_its_spend_and_can_be_cancelled(page, lab, model):
    model.script = lambda call: Said(delay=5)
    choose_judge(page, lab, 40)
    press(page, "Start scoring")
    expect(rows(page, "Scoring")).to_contain_text(re.compile(r"of 40.*\$.* of about \$"))
    press(page, "Cancel scoring")
    expect(page.get_by_text("Cancelled")).to_be_visible()
    expect(rows(page, "Scoring")).to_have_count(0)


def test_a_judge_without_a_model_says_so_before_it_starts(page, api, lab):
    api.put("/settings/llm", json={"api_key": None, "model": None, "api_base": None})
    choose_judge(page, lab, 2)
    expect(page.get_by_role("dialog")).to_contain_text("polite would skip every item")


def test_another_projects_experiment_is_not_found(page, api, lab):
    elsewhere = Lab(api)
    visit(page, lab, elsewhere.experiment(elsewhere.dataset()))
    expect(page.get_by_role("alert")).to_contain_text("Not found")
