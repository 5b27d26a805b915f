"""From a first trace to a verdict on two experiments, as a new user goes."""

import json
import re

from playwright.sync_api import expect

from tests.browser.support import export, link, panel, rows, send, span
from tests.offline import Lab


def open_only_trace(page, project):
    page.goto("/")
    link(page, project["name"]).click()
    link(page, "All traces").click()
    rows(page, "Traces").click()


def score(api, project, items, answers_by_name):
    lab = Lab(api, project)
    dataset, evaluator = lab.dataset(items), lab.evaluator("numeric_match")
    for name, answers in answers_by_name.items():
        lab.evaluate(lab.experiment(dataset, answers, name=name), evaluator)


def compare(page, baseline, candidate):
    link(page, "Experiments").click()
    for name in (candidate, baseline):
        page.get_by_role("checkbox", name=f"Pick {name}").check()
    link(page, "Compare picked").click()
    return rows(page, "Metrics").filter(has_text="numeric_match")


def test_the_walk_on_made_up_data(page, api, project):
    found = {
        "openinference.span.kind": "RETRIEVER",
        "retrieval.documents.0.document.id": "tables",
        "retrieval.documents.0.document.content": "Six sevens are 42.",
    }
    asked = {"input.value": "What is 6 × 7?", "output.value": "42"}
    send(
        api,
        project,
        [span(1, "answer", attributes=asked), span(2, "search", parent=1, attributes=found)],
    )
    open_only_trace(page, project)
    expect(panel(page)).to_contain_text("What is 6 × 7?")
    page.get_by_role("treeitem", name="search").click()
    expect(panel(page).get_by_role("listitem")).to_contain_text("Six sevens are 42.")

    items = [{"input": f"What is {n} × 7?", "expected_output": str(n * 7)} for n in range(40)]
    right_on = {"before": range(20), "after": range(2, 32)}
    score(
        api,
        project,
        items,
        {
            name: [f"It is {n * 7 + (n not in right)}." for n in range(40)]
            for name, right in right_on.items()
        },
    )
    metric = compare(page, "before", "after")
    expect(page.get_by_text("The candidate is better on numeric_match (+0.25")).to_be_visible()
    # Of 14 items that changed, 2 went the rarer way: 2 * (1 + 14 + 91) / 2**14.
    for figure in ("20 of 40", "30 of 40", "12 fixed", "2 broken", "p = 0.0129"):
        expect(metric).to_contain_text(figure)
    expect(metric.get_by_role("img")).to_have_accessible_name(re.compile("95% interval"))

    listed = rows(page, "Items")
    expect(listed.first).to_contain_text(re.compile(r"0 × 7.*Pass.*It is 0\..*Fail.*It is 1\."))
    link(page, "Next").click()
    expect(page.get_by_text("21–40 of 40")).to_be_visible()
    link(page, "2 broken").click()
    expect(listed).to_have_count(2)
    link(page, "Swap baseline and candidate").click()
    expect(page.get_by_text("The candidate is worse on numeric_match")).to_be_visible()
    expect(listed).to_have_count(12)
    page.go_back()
    expect(listed).to_have_count(2)


def test_the_walk_on_published_data(page, api, project, shared):
    recording = (shared / "data/traces/openinference_langchain_rag.pb").read_bytes()
    export(api, project, {"Content-Type": "application/x-protobuf"}, content=recording)
    open_only_trace(page, project)
    expect(page.get_by_role("treeitem")).to_have_count(18)
    page.get_by_role("treeitem", name="ChatOpenAI").click()
    expect(panel(page).get_by_role("listitem").last).to_contain_text("assistant")

    with (shared / "data/gsm8k_four_models.jsonl").open() as lines:
        questions = list(map(json.loads, lines))
    models = baseline, candidate = "175b_finetuning", "175b_verification"
    score(
        api,
        project,
        [{"input": each["question"], "expected_output": each["expected"]} for each in questions],
        {model: [each["outputs"][model]["text"] for each in questions] for model in models},
    )
    expected = json.loads((shared / "data/expected.json").read_text())["gsm8k"]
    pair = expected["pairs"][f"{candidate} vs {baseline}"]
    _, fixed, broken, _ = pair["efgh"]
    metric = compare(page, baseline, candidate)
    for figure in (
        *(f"{expected['correct'][model]} of {expected['rows']}" for model in models),
        f"{fixed} fixed",
        f"{broken} broken",
        f"p = {pair['exact_mcnemar_p']:.3g}",
    ):
        expect(metric).to_contain_text(figure)
