import base64
import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.support import MARKUP as SCRIPTED
from tests.browser.support import assert_inert, export, link, panel, rows, send, span

MARKUP = "<img src=//elsewhere.invalid/x onerror=alert(1)> **costs $5 and $6**"
CALL = "llm.output_messages.0.message.tool_calls.0.tool_call.function"


def test_a_model_call_reads_as_a_conversation(page, api, project):
    attributes = {
        "openinference.span.kind": "LLM",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": MARKUP,
        "llm.input_messages.1.message.role": "user",
        "llm.input_messages.1.message.contents.0.message_content.image.image.url": "http://a.invalid",
        "llm.output_messages.0.message.role": "assistant",
        f"{CALL}.name": "find_order",
        f"{CALL}.arguments": json.dumps({"order": 2**53 + 1, "lines": [10**30]}),
    }
    page.goto(send(api, project, [span(1, MARKUP, attributes=attributes)]))
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    asked, pictured, answered = (panel(page).get_by_role("listitem").nth(n) for n in range(3))
    expect(asked).to_contain_text(MARKUP)
    expect(pictured).to_contain_text("Image, not loaded: http://a.invalid")
    expect(answered).to_contain_text(re.compile(f"find_order.*{2**53 + 1}.*{10**30}"))
    answered.get_by_role("button", name='"lines"').click()
    expect(answered).to_contain_text('"lines": [1 item]')


def test_an_error_is_one_click_away(page, api, project):
    raised = [("exception", {"exception.stacktrace": "Traceback:\n  line 3"})]
    trace = [
        span(1, "agent", error="A step failed"),
        span(2, "plan", parent=1),
        span(3, "search", parent=1, error="Timed out", events=raised),
    ]
    page.goto(send(api, project, trace))
    expect(page.get_by_text("with an error in “search”")).to_be_visible()
    link(page, "Go to the error").click()
    expect(panel(page)).to_contain_text("Timed out")
    panel(page).get_by_role("link", name="Events").click()
    expect(panel(page)).to_contain_text("line 3")
    page.reload()
    expect(panel(page)).to_contain_text("line 3")


def test_the_tree_works_by_keyboard_and_with_the_back_button(page, api, project):
    trace = [span(1, "root"), span(2, "branch", parent=1), span(3, "leaf", parent=2)]
    page.goto(send(api, project, [*trace, span(4, "last", parent=1)]))
    items, title = page.get_by_role("treeitem"), panel(page).get_by_role("heading", level=2)
    items.nth(1).click()
    expect(title).to_have_text("branch")
    page.keyboard.press("ArrowLeft")
    expect(items).to_have_count(3)
    page.keyboard.press("ArrowDown")
    expect(title).to_have_text("last")
    page.go_back()
    expect(title).to_have_text("root")
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("root")


def test_a_span_that_is_not_there_opens_the_first(page, api, project):
    page.goto(send(api, project, [span(1, "root"), span(2, "leaf", parent=1)]) + "?span=gone")
    expect(panel(page).get_by_role("heading", level=2)).to_have_text("root")


def test_the_tree_mends_when_a_parent_arrives(page, api, project):
    trace_id = "ab" * 16
    page.goto(send(api, project, [span(2, "child", parent=1)], trace_id=trace_id))
    expect(page.get_by_text("The parent of 1 span has not arrived.")).to_be_visible()
    send(api, project, [span(1, "parent")], trace_id=trace_id)
    page.reload()
    expect(page.get_by_role("treeitem", level=2)).to_contain_text("child")
    expect(page.get_by_text("has not arrived")).to_have_count(0)


def test_a_chain_twenty_thousand_deep_opens(page, api, project):
    chain = [span(n + 1, f"step {n + 1}", parent=n) for n in range(20_000)]
    page.goto(send(api, project, chain))
    page.get_by_role("tree").press("End")
    expect(panel(page).get_by_role("heading", level=2)).to_have_text("step 20000")
    deepest = page.get_by_role("treeitem", selected=True)
    expect(deepest).to_have_attribute("aria-level", "20000")
    expect(deepest.get_by_text("step 20000")).to_be_in_viewport()


def test_scripts_in_a_trace_stay_text(page, api, project):
    attributes = {"input.value": SCRIPTED, "output.value": SCRIPTED, "user.id": SCRIPTED}
    page.goto(send(api, project, [span(1, SCRIPTED, error=SCRIPTED, attributes=attributes)]))
    expect(page.get_by_role("heading", level=1)).to_have_text(SCRIPTED)
    expect(panel(page).locator(".span-blocks")).to_contain_text(SCRIPTED)
    assert_inert(page)
    page.get_by_role("main").get_by_role("link", name="Production").click()
    expect(rows(page, "Traces")).to_contain_text(SCRIPTED)
    assert_inert(page)


def test_a_huge_trace_sends_and_draws_only_what_is_asked_for(page, api, project):
    image = f"data:image/png;base64,{base64.b64encode(bytes(4_000_000)).decode()}"
    attributes = {
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "word " * 10_000 + "the end",
        "llm.input_messages.0.message.contents.0.message_content.image.image.url": image,
    }
    steps = [span(n, f"step {n}", parent=1) for n in range(2, 2001)]
    received = []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda f: received.append(len(f)))
    )
    page.goto(send(api, project, [span(1, "root", attributes=attributes), *steps]))
    expect(panel(page)).to_contain_text("Inline image, 4.0 MB")
    expect(panel(page)).not_to_contain_text("the end")
    assert page.get_by_role("treeitem").count() < 100
    assert sum(received) < 600_000

    received.clear()
    page.get_by_role("tree").press("End")
    expect(panel(page).get_by_role("heading", level=2)).to_have_text("step 2000")
    expect(page.get_by_role("treeitem", selected=True)).to_be_in_viewport()
    assert sum(received) < 20_000

    page.keyboard.press("Home")
    link(page, "Show image").click()
    expect(panel(page).locator("img")).to_have_count(1)
    expect(panel(page)).to_contain_text("the end")


@pytest.mark.parametrize(
    "pattern", ["otlp_spec_*", "*.pb", "*.protojson.json", "vercel_*", "any_agent_*"]
)
def test_every_span_of_the_recorded_traces_opens(page, api, project, shared, pattern):
    counts = json.loads((shared / "data/expected.json").read_text())["traces"]
    expected = 0
    for file in (shared / "data/traces").glob(pattern):
        expected += counts[file.name.partition(".")[0]]["spans"]
        if file.suffix == ".pb":
            export(
                api, project, {"Content-Type": "application/x-protobuf"}, content=file.read_bytes()
            )
            continue
        requests = json.loads(file.read_text())
        for request in requests if isinstance(requests, list) else [requests]:
            export(api, project, json=request)

    opened = set()
    page.goto(f"/projects/{project['slug']}/production")
    traces = page.get_by_role("table", name="Traces").get_by_role("link")
    traces.first.wait_for()
    for position in range(traces.count()):
        traces.nth(position).click()
        page.get_by_role("tree").wait_for()
        address = page.url
        outline = api.get(f"/projects/{project['id']}/traces/{address.rpartition('/')[2]}/outline")
        for item, shown in zip(
            page.get_by_role("treeitem").all(), outline.json()["spans"], strict=True
        ):
            item.click()
            expect(panel(page)).to_contain_text(shown["span_id"])
            opened.add((address, shown["span_id"]))
        page.get_by_role("main").get_by_role("link", name="Production").click()
    assert len(opened) == expected > 0
