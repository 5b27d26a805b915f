from playwright.sync_api import expect

from tests.browser.support import MARKUP, assert_inert, copy_and_run_snippet, link, press, rows
from tests.live.support import Live, retrieval, root
from tests.model_server import model
from tests.otlp import new_trace_id

__all__ = ["model"]


def score(page, name):
    return page.get_by_role("list", name="Scores").get_by_role("listitem").filter(has_text=name)


def test_the_snippet_logs_an_interaction_that_is_scored_with_no_model(page, server, project):
    page.goto(f"/projects/{project['slug']}/interactions")
    copy_and_run_snippet(page, server)
    expect(rows(page, "Interactions")).to_contain_text("source_overlap")


def test_a_failed_interaction_is_found_rescored_and_promoted(page, api, project, model):
    live = Live(api, project)
    dataset = live.create("datasets", name="Gold", task_type="rag_qa")
    live.scored(live.log())
    model.script = lambda call: "Seems fine to me."
    live.scored(live.log(question=MARKUP, answer=MARKUP, documents=[MARKUP[:9]]))
    page.goto(f"/projects/{project['slug']}/interactions")
    expect(rows(page, "Interactions")).to_have_count(2)
    expect(page.get_by_text("1 of 2 interactions (50%) failed a check.")).to_be_visible()
    expect(page.get_by_text("could not be read").first).to_be_visible()
    link(page, "Failed").click()
    expect(rows(page, "Interactions")).to_have_count(1)
    link(page, MARKUP).click()

    expect(score(page, "groundedness")).to_contain_text("Grader error")
    expect(score(page, "tool_call_success")).to_contain_text("No tool calls were recorded.")
    model.script = lambda call: None
    press(page, "Rescore")
    expect(score(page, "groundedness")).to_contain_text("Pass")
    score(page, "groundedness").get_by_role("link", name="Show judgment").click()
    expect(score(page, "groundedness")).to_contain_text("1,000 in, 100 out")
    assert_inert(page)

    press(page, "Add to dataset")
    page.get_by_label("Expected output").fill("At nine")
    press(page, "Add")
    expect(page.get_by_role("alert")).to_contain_text("expected_doc_ids")
    page.get_by_label("Expected document ids").fill("hours\nholidays\n")
    press(page, "Add")
    expect(link(page, "Open the dataset")).to_be_visible()
    [item] = api.get(f"/datasets/{dataset['id']}").json()["items"]
    assert item["expected_output"] == "At nine"
    assert item["metadata"]["expected_doc_ids"] == ["hours", "holidays"]


def test_judges_are_turned_on_for_traces_and_their_scores_appear(page, api, project, model):
    home, live, trace_id = f"/projects/{project['slug']}", Live(api, project), new_trace_id()
    page.goto(f"{home}/live-scoring")
    page.get_by_label("Judge traces").check()
    page.get_by_label("Percent of traces").fill("100")
    press(page, "Save")
    expect(page.get_by_text("Model judges read every interaction and 100% of")).to_be_visible()

    live.send(root(trace_id), retrieval(trace_id))
    page.goto(f"{home}/traces/{trace_id}")
    page.locator("summary", has_text="Scores").click()
    expect(score(page, "groundedness")).to_contain_text("Pass")

    page.goto(f"{home}/live-scoring")
    expect(rows(page, "Spend by evaluator")).to_have_count(2)
    page.get_by_label("Judge traces").uncheck()
    press(page, "Save")
    expect(page.get_by_text("Model judges read every interaction and no traces")).to_be_visible()
