"""From a spreadsheet to a ship-or-not answer."""

import re

import pytest
import yaml
from playwright.sync_api import expect

from tests.browser.support import link, press, rows
from tests.browser.test_datasets import choose
from tests.offline import Lab, body


@pytest.fixture
def lab(api, project):
    return Lab(api, project)


def promote(page, note=None):
    press(page, "Promote to baseline")
    if note:
        page.get_by_label("Note").fill(note)
    press(page, "Promote")


def test_a_spreadsheet_becomes_a_promoted_baseline(page, api, lab):
    lines = ["question,expected answer,topic,old,new"]
    for n in range(40):
        old, new = (f"It is {n if right else 'unknown'}" for right in (n < 20, 2 <= n < 34))
        lines.append(f"q{n},It is {n},{'sums' if n < 20 else 'dates'},{old},{new}")
    page.goto(f"/projects/{lab.project['slug']}/experiments")
    press(page, "New experiment from a file")
    choose(page, "\n".join(lines))
    for column in ("old", "new"):
        page.get_by_label(f"Use {column} as").select_option("actual_output")
    expect(page.get_by_text("40 rows · 2 experiments")).to_be_visible()
    press(page, "Import and score")
    link(page, "Open comparison").click()

    expect(page.get_by_text("The candidate is better on exact_match (+0.3,")).to_be_visible()
    expect(page.get_by_text(re.compile("can detect a drop of 0.*needs about"))).to_be_visible()
    link(page, "Word diff").click()
    expect(rows(page, "Items").first.locator("del, ins")).to_have_text(["0", "unknown"])
    link(page, "Slices").click()
    slices = rows(page, "Slices")
    expect(slices).to_contain_text([re.compile("sums.*2 broken"), re.compile("dates.*14 fixed")])
    link(page, "sums").click()
    expect(page.get_by_text("1–20 of 20")).to_be_visible()
    with page.expect_download() as download:
        link(page, "Export items as JSONL").click()
    assert len(download.value.path().read_text().splitlines()) == 20

    link(page, "Run a gate").click()
    expect(page.get_by_text("Do not ship")).to_be_visible()
    page.get_by_text("The items", exact=True).click()
    expect(rows(page, "Checks").first.get_by_role("listitem")).to_contain_text(["q0", "q1"])
    page.get_by_label("Items that may break").fill("two")
    press(page, "Run gate")
    expect(page.get_by_role("alert")).to_contain_text("Items that may break must be a number")
    page.get_by_label("Items that may break").fill("2")
    press(page, "Run gate")
    expect(page.get_by_text("Ship", exact=True)).to_be_visible()
    page.reload()
    expect(page.get_by_text("Ship", exact=True)).to_be_visible()
    policy = yaml.safe_load(page.locator(".snippet pre").text_content())["policy"]
    assert policy == {"regression": {"max_delta": -0.05, "max_new_failures": 2}}

    promote(page)
    expect(rows(page, "Baseline history")).to_contain_text(re.compile("main.*new.*gate passed"))
    assert "new" in body(api.get(f"{lab.path}/experiment-aliases/main"))["experiment"]["name"]


def test_promoting_across_datasets_needs_force(page, api, lab):
    first, second = (lab.experiment(lab.dataset(), name=name) for name in ("first", "second"))
    body(api.put(f"{lab.path}/experiment-aliases/main", json={"experiment_id": first["id"]}))
    page.goto(f"/projects/{lab.project['slug']}/experiments/{second['id']}?tab=details")
    promote(page, "New questions")
    expect(page.get_by_role("alert")).to_contain_text("another dataset version")
    page.get_by_label("Force the move").check()
    press(page, "Promote")
    history = rows(page, "Baseline history")
    expect(history).to_contain_text([re.compile("second.*New questions"), "first"])


def test_three_experiments_are_ranked_and_compared(page, lab):
    dataset = lab.dataset(20)
    for name, score, size in (("small", 0.5, 1), ("large", 0.9, 8), ("tiny", 0.2, 0.5)):
        experiment = lab.experiment(dataset, name=name, model_config={"model": name})
        context = {"latency_ms": 100 * size, "cost_usd": size / 100}
        outputs = [
            {"dataset_item_id": item["id"], "actual_output": name, "context": context}
            for item in dataset["items"]
        ]
        body(lab.put_outputs(experiment, *outputs))
        lab.score(experiment, dataset, [score + n / 1000 for n in range(20)], threshold=0.4)
    page.goto(f"/projects/{lab.project['slug']}/experiments")
    expect(page.locator(".trend .dots a")).to_have_count(3)
    for order in (["large", "small", "tiny"], ["tiny", "small", "large"]):
        link(page, "quality").click()
        expect(rows(page, "Experiments")).to_contain_text(order)
    for name in ("tiny", "small", "large"):
        page.get_by_role("checkbox", name=f"Pick {name}").check()
    expect(page.get_by_text("2 experiments against small")).to_be_visible()
    link(page, "Compare picked").click()

    verdicts = page.locator(".verdict")
    expect(verdicts).to_contain_text([re.compile("Better.*large"), re.compile("Worse.*tiny")])
    link(page, "20 broken").click()
    expect(page.get_by_role("columnheader", name="Candidate: tiny")).to_be_visible()
    link(page, "Config").click()
    expect(page.locator("del, ins")).to_have_text(["small", "tiny"])
    link(page, "Distributions").click()
    expect(link(page, "20 items from 0.9 to 1")).to_be_visible()
    link(page, "Cost and latency").click()
    expect(rows(page, "Cost and latency").nth(1)).to_contain_text(re.compile(r"\$0\.08.*800 ms"))
    link(page, "Remove tiny").click()
    expect(verdicts).to_have_count(1)
    page.get_by_label("Add a candidate").select_option(label="tiny")
    expect(verdicts).to_have_count(2)
