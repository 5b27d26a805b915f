import re

import pytest
from playwright.sync_api import expect

from tests.browser.support import copy_and_run_snippet, link, rows
from tests.offline import Lab

MARKUP = "<img src=//elsewhere.invalid/x onerror=alert(1)>"


@pytest.fixture
def lab(api, project):
    return Lab(api, project)


def open_comparison(page, lab, baseline, candidate):
    query = f"baseline={baseline['id']}&candidate={candidate['id']}"
    page.goto(f"/projects/{lab.project['slug']}/experiments/compare?{query}")


def test_an_empty_project_offers_code_that_makes_a_comparison(page, server, project):
    page.goto(f"/projects/{project['slug']}/experiments")
    copy_and_run_snippet(page, server)
    expect(rows(page, "Experiments")).to_have_text([re.compile("n = 10")] * 2)
    link(page, "Open comparison").click()
    expect(page.get_by_text("The candidate is better")).to_be_visible()


def test_deleting_asks_first(page, lab):
    dataset = lab.dataset()
    for name in ("kept", "doomed"):
        lab.experiment(dataset, name=name)
    page.goto(f"/projects/{lab.project['slug']}/experiments")
    page.get_by_role("button", name="Delete kept").click()
    page.get_by_role("button", name="Go back").click()
    page.get_by_role("button", name="Delete doomed").click()
    page.get_by_role("button", name="Delete experiment").click()
    expect(rows(page, "Experiments")).to_have_text([re.compile("kept")])


def test_picking_keeps_the_place_on_the_page(page, lab):
    dataset = lab.dataset()
    for n in range(25):
        lab.experiment(dataset, name=f"run {n:02}")
    page.goto(f"/projects/{lab.project['slug']}/experiments")
    for n in range(3):
        box = page.get_by_role("checkbox", name=f"Pick run {n:02}")
        box.check()
    expect(page.get_by_text("2 experiments against run 00")).to_be_attached()
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(3)
    expect(box).to_be_in_viewport()


def test_scoring_shows_its_progress_and_can_be_cancelled(page, server, lab):
    experiment = lab.experiment(lab.dataset(), ["a0", "a1", "a2"])
    worker = server.child("worker")
    worker.suspend()
    try:
        lab.start(experiment, wait=False).raise_for_status()
        page.goto(f"/projects/{lab.project['slug']}/experiments")
        expect(page.get_by_role("progressbar", name="0%")).to_be_visible()
        page.get_by_role("button", name="Cancel").click()
        expect(rows(page, "Experiments")).to_contain_text("Cancelled")
    finally:
        worker.resume()


def test_a_graders_errors_are_counted_and_never_read_as_a_gain(page, lab):
    dataset = lab.dataset(10)
    baseline, candidate = lab.experiment(dataset), lab.experiment(dataset)
    lab.score(baseline, dataset, [1] * 6 + [0] * 4)
    lab.score(candidate, dataset, [1] * 6 + ["ERROR"] * 4)
    open_comparison(page, lab, baseline, candidate)
    expect(rows(page, "Metrics")).to_contain_text(re.compile("6 of 10.*4 errors.*Inconclusive"))
    expect(rows(page, "Items").first).to_contain_text("Grader error")


def test_items_and_names_stay_text(page, lab):
    dataset = lab.dataset([{"input": {"order": 2**53 + 1}, "expected_output": MARKUP}])
    pair = [lab.experiment(dataset, [answer], name=MARKUP) for answer in (MARKUP, "other")]
    for experiment in pair:
        lab.evaluate(experiment, lab.evaluator(name=MARKUP))
    open_comparison(page, lab, *pair)
    expect(rows(page, "Metrics")).to_contain_text("Too few items")
    expect(rows(page, "Items")).to_contain_text(str(2**53 + 1))
    expect(rows(page, "Items")).to_contain_text(MARKUP)
    expect(page.get_by_role("main").locator("img")).to_have_count(0)


def test_two_datasets_get_a_verdict_and_the_reason_for_no_items(page, lab):
    pair = []
    for dataset in (lab.dataset(8), lab.dataset(8)):
        pair.append(lab.experiment(dataset))
        lab.score(pair[-1], dataset, [0.9] * 8)
    open_comparison(page, lab, *pair)
    expect(rows(page, "Metrics")).to_contain_text(re.compile("No clear difference.*could detect"))
    expect(page.get_by_text("only between experiments on the same dataset version")).to_be_visible()


def test_an_experiment_of_another_project_is_not_found(page, api, lab):
    elsewhere = Lab(api)
    open_comparison(
        page, lab, lab.experiment(lab.dataset()), elsewhere.experiment(elsewhere.dataset())
    )
    expect(page.get_by_role("alert")).to_contain_text("Not found")
