from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.ingest.test_recordings import replay
from tests.otlp import event, new_trace_id, span
from tests.traces.conftest import tracing

__all__ = ["tracing"]

CALL = {"llm.model_name": "acme-1", "llm.token_count.prompt": 1000}


def test_an_unpriced_model_is_given_a_price_which_is_edited_and_removed(page, tracing):
    tracing.send(span(new_trace_id(), 1, CALL))
    page.goto(f"/settings/prices?project={tracing.slug}")
    page.get_by_role("button", name="Price acme-1").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Input", exact=True).fill("two")
    dialog.get_by_label("Output").fill("8")
    dialog.get_by_role("button", name="Save price").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Input")
    dialog.get_by_label("Input", exact=True).fill("2")
    dialog.get_by_role("button", name="Save price").click()
    expect(page.get_by_role("row", name="acme-1")).to_contain_text("$2.00$8.00")
    expect(page.get_by_role("button", name="Price acme-1")).to_be_hidden()

    page.get_by_role("button", name="Edit acme-1").click()
    dialog.get_by_label("Input", exact=True).fill("3")
    dialog.get_by_role("button", name="Save price").click()
    expect(page.get_by_role("row", name="acme-1")).to_contain_text("$3.00$8.00")
    tracing.send(span(trace_id := new_trace_id(), 1, CALL))
    assert tracing.trace(trace_id)["cost_usd"] == 0.003

    page.get_by_role("button", name="Remove acme-1").click()
    page.get_by_role("button", name="Remove price").click()
    expect(page.get_by_text("no prices of its own")).to_be_visible()


def test_masking_is_saved_for_the_chosen_project_and_can_be_tried(page, tracing, project):
    tracing.send()
    page.goto(f"/settings/prices?project={tracing.slug}")
    page.get_by_label("Email addresses").check()
    page.get_by_label("Your own patterns").fill("ACC-(")
    page.get_by_role("button", name="Save masking").click()
    expect(page.get_by_role("alert")).to_contain_text("missing )")
    page.get_by_label("Your own patterns").fill("ACC-\\d+\n\n")
    page.get_by_role("button", name="Save masking").click()
    page.get_by_label("Try the saved masking").fill("ada@example.com has ACC-12")
    page.get_by_role("button", name="Try").click()
    expect(page.get_by_label("As it would be stored")).to_have_text("[email] has [masked]")
    saved = {"emails": True, "phones": False, "cards": False, "patterns": [r"ACC-\d+"]}
    assert tracing.get("/masking") == saved

    chooser = page.get_by_role("combobox", name="Project")
    chooser.select_option(project["slug"])
    expect(page.get_by_label("Email addresses")).not_to_be_checked()
    chooser.select_option(tracing.slug)
    expect(page.get_by_label("Email addresses")).to_be_checked()
    expect(page.get_by_label("Your own patterns")).to_have_value(r"ACC-\d+")


@pytest.mark.parametrize("trace_id", ["order/7 50%?#é", "report.v2.json", "a%2Fb"])
def test_a_langfuse_trace_opens_whatever_its_id(page, tracing, trace_id):
    tracing.send_events(
        event("trace-create", id=trace_id, name="checkout", input="Why?"),
        event("span-create", id="step/1", traceId=trace_id, name="look", output="Seen"),
    )
    assert page.goto(f"/project/{tracing.slug}/traces/{quote(trace_id, safe='')}").ok
    expect(page.get_by_role("heading", name="checkout").first).to_be_visible()
    page.get_by_role("treeitem", name="look").click()
    expect(page.get_by_text("Seen")).to_be_visible()


def test_a_recorded_agent_reads_as_a_conversation(page, tracing, shared):
    (trace,) = replay(tracing, shared, "any_agent_openai.json")
    page.goto(f"/projects/{tracing.slug}/traces/{trace['trace_id']}")
    expect(page.get_by_text("Find what year it is")).to_be_visible()
    expect(page.get_by_text("America/New_York").last).to_be_visible()
