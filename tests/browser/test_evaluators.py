from playwright.sync_api import expect

from tests.browser.support import MARKUP, assert_inert, link, press, rows, send, span
from tests.model_server import model
from tests.offline import body

__all__ = ["model"]


def field(page, label):
    return page.get_by_label(label, exact=True).locator("visible=true")


def scores(page):
    return page.get_by_role("status", name="Scores")


def test_a_check_is_tried_saved_and_given_a_new_version(page, lab):
    page.goto(f"/projects/{lab.project['slug']}/evaluators")
    link(page, "New evaluator").click()
    page.get_by_role("link", name="Regular expression").click()
    field(page, "Pattern").fill("(unclosed")
    field(page, "Output").fill("Order 42")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("pattern")
    field(page, "Pattern").fill(r"\d+")
    press(page, "Preview")
    expect(scores(page)).to_contain_text("Pass1.000")

    field(page, "Name").fill(MARKUP)
    press(page, "Create evaluator")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    press(page, "Save as new version")
    expect(page.get_by_role("alert")).to_contain_text("Version 1 has these very options")
    field(page, "Match case").uncheck()
    press(page, "Save as new version")
    expect(page.locator(".diff")).to_have_text("case_sensitiveChangedtruefalse")
    field(page, "Version").select_option(label="v1")
    expect(field(page, "Match case")).to_be_checked()
    assert_inert(page)


def test_real_samples_are_graded_and_edits_outlast_them(page, api, lab):
    dataset = lab.dataset(name="quiz")
    lab.experiment(dataset, ["a0", "wrong", None])
    said = {"input.value": "Hi", "output.value": "From production"}
    send(api, lab.project, [span(1, "chat", attributes=said)])
    page.goto(f"/projects/{lab.project['slug']}/evaluators/new?kind=contains")
    field(page, "Sample").select_option(label="Experiment: try")
    expect(page.get_by_text("1 of 3")).to_be_visible()
    press(page, "Preview")
    expect(scores(page)).to_contain_text("Pass")
    link(page, "Next").click()
    expect(page.get_by_text("2 of 3")).to_be_visible()
    press(page, "Preview")
    expect(scores(page)).to_contain_text("Fail")

    field(page, "Sample").select_option(label="Dataset: quiz")
    expect(page.get_by_text("This sample has none")).to_be_visible()
    field(page, "Output").fill("It is a0")
    press(page, "Preview")
    expect(scores(page)).to_contain_text("Pass")

    field(page, "Text").fill("production")
    field(page, "Sample").select_option(label="Recent traces")
    expect(page.get_by_text("From production")).to_be_visible()
    press(page, "Preview")
    expect(scores(page)).to_contain_text("Pass")


def test_a_judge_is_written_from_a_set_and_joins_it(page, lab, model):
    chosen = lab.create("metrics-sets", name="Support")
    page.goto(f"/projects/{lab.project['slug']}/metrics-sets/{chosen['id']}")
    link(page, "Write a judge").click()
    field(page, "Name").fill("tone")
    field(page, "Input").fill("Where is my order?")
    field(page, "Output").fill("On its way.")
    field(page, "Criteria").fill("The answer is polite.")
    page.get_by_text("Levels", exact=True).click()
    field(page, "Level 2").fill("Curt")
    page.get_by_text("Example 1").click()
    field(page, "Output").first.fill("Go away.")
    field(page, "Level").fill("1")
    press(page, "Preview")
    expect(scores(page)).to_have_text("tonePass1.000Because.")
    assert all(words in model.calls[0].system for words in ("polite", "2: Curt", "Go away."))

    press(page, "Create evaluator")
    expect(rows(page, "Entries")).to_contain_text(["toneCustom judge"])


def test_typed_questions_start_from_an_example_and_show_errors_in_place(page, lab, model):
    page.goto(f"/projects/{lab.project['slug']}/evaluators/new?kind=questions")
    field(page, "Output").fill("On its way.")
    press(page, "Preview")
    expect(scores(page).locator("strong")).to_have_text(["answered", "clarity"])
    field(page, "Questions").fill('{"a":\n')
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("Questions: This is not valid JSON")
    expect(field(page, "Questions")).to_have_value('{"a":\n')


def test_a_set_is_edited_in_place_until_an_experiment_pins_it(page, api, lab):
    page.goto(f"/projects/{lab.project['slug']}/metrics-sets")
    press(page, "New metrics set")
    field(page, "Name").fill("Release")
    press(page, "Create set")
    for count, kind in enumerate(["mrr", "contains"], 1):
        field(page, "Evaluator to add").select_option(kind)
        press(page, "Add")
        expect(rows(page, "Entries")).to_have_count(count)
    field(page, "Threshold of mrr").fill("7")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("threshold")
    field(page, "Threshold of mrr").fill("0.9")
    field(page, "Score with contains").uncheck()
    press(page, "Save")
    expect(page.get_by_text("Scores with 1 evaluator.")).to_be_visible()
    press(page, "Make project default")
    expect(page.get_by_text("Project default", exact=True)).to_be_visible()
    first = body(api.get(f"{lab.path}/metrics-pack"))
    assert [(e["threshold"], e["enabled"]) for e in first["entries"]] == [(0.9, True), (1, False)]

    lab.experiment(lab.dataset(), metrics_set_id=first["id"])
    lab.evaluator("mrr", k=3)
    page.reload()
    press(page, "Use v3")
    expect(field(page, "Threshold of mrr")).to_have_value("0.5")
    press(page, "Remove contains")
    expect(rows(page, "Entries")).to_have_count(1)
    assert body(api.get(f"{lab.path}/metrics-pack"))["version"] == 2
    assert body(api.get(f"/metrics-sets/{first['id']}"))["entries"] == first["entries"]
