import json
import re
import time
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.support import (
    MARKUP,
    assert_inert,
    copy_and_run_snippet,
    link,
    post_scores,
    press,
    rows,
    send,
    span,
)


def test_an_empty_project_offers_code_that_sends_its_first_trace(page, server, project):
    page.goto(f"/projects/{project['slug']}/production")
    copy_and_run_snippet(page, server)
    expect(rows(page, "Traces")).to_have_text([re.compile("Is this thing on")])


def test_the_url_holds_filters_and_page(page, api, project):
    def trace(n):
        asked = {"input.value": "about a refund" if n % 10 == 0 else "about delivery"}
        error = "Failed" if n % 20 == 0 else None
        return [span(1, f"trace {n}", at=time.time() - 60 * (n + 1), error=error, attributes=asked)]

    send(api, project, *map(trace, range(70)))
    page.goto(f"/projects/{project['slug']}/production")
    traces, search = rows(page, "Traces"), page.get_by_role("searchbox")
    expect(page.get_by_text("70 traces in the last 24 hours, 4 with an error")).to_be_visible()
    expect(traces).to_have_count(50)
    link(page, "Older").click()
    expect(traces).to_have_count(20)
    expect(traces.first).to_contain_text("trace 50")

    search.fill("REFUND")
    search.press("Enter")
    expect(traces).to_have_count(7)
    expect(search).to_be_focused()
    link(page, "Errors").click()
    expect(traces).to_have_count(4)
    page.reload()
    expect(traces).to_have_count(4)

    page.go_back()
    expect(traces).to_have_count(7)
    page.go_back()
    expect(traces).to_have_count(20)
    expect(search).to_have_value("")

    search.fill("absent")
    search.press("Enter")
    link(page, "Look in all time").click()
    expect(search).to_have_value("absent")
    link(page, "Clear filters").click()
    expect(traces).to_have_count(50)


def test_table_chart_and_custom_range_are_in_the_viewers_zone(browser, server, api, project):
    late = datetime.now(UTC).replace(hour=23, minute=30, second=0, microsecond=0)
    late -= timedelta(days=3)
    send(api, project, [span(1, "late", at=late.timestamp())], [span(1, "recent")])
    listed = api.get(f"/projects/{project['id']}/traces").json()["items"]
    assert re.fullmatch(rf"{late:%Y-%m-%d}T23:30:00\S*Z", listed[-1]["start_time"])
    next_day = late + timedelta(days=1)
    with browser.new_context(timezone_id="Asia/Singapore", locale="en-US") as context:
        page = context.new_page()
        page.goto(f"{server.url}/projects/{project['slug']}/production?range=30d")
        expect(rows(page, "Traces").last).to_contain_text(re.compile(f"{next_day:%b %-d},.* 07:30"))
        bar = page.get_by_role("link", name="1 trace, 0 with an error").first
        expect(bar.locator("time")).to_have_text(re.compile(rf"^{next_day:%b %-d}\b"))
        bar.click()
        expect(rows(page, "Traces")).to_have_text([re.compile("late")])

        page.get_by_role("button", name="Custom range").click()
        expect(page.get_by_label("From", exact=True)).to_have_value(f"{next_day:%Y-%m-%d}T00:00")
        page.get_by_label("From", exact=True).fill(f"{next_day:%Y-%m-%d}T07:15")
        page.get_by_label("To", exact=True).fill(f"{next_day:%Y-%m-%d}T07:00")
        press(page, "Apply")
        expect(page.get_by_role("alert")).to_have_text("The start must be before the end.")
        page.get_by_label("To", exact=True).fill(f"{next_day:%Y-%m-%d}T07:45")
        press(page, "Apply")
        expect(bar.locator("time")).to_have_text(re.compile(f"{next_day:%b %-d},.* 07:30"))


def test_environment_and_version_drive_figures_table_and_other_tabs(page, api, project):
    def trace(environment, version, **more):
        where = {"opengrade.environment": environment, "opengrade.version": version}
        return [span(1, f"{environment} {version}", attributes=where, **more)]

    send(api, project, trace("eu", "1"), trace("eu", "2", error="No"), trace("us", "2"))
    page.goto(f"/projects/{project['slug']}/production?range=7d")
    page.get_by_label("Environment").select_option("eu")
    expect(rows(page, "Traces")).to_have_count(2)
    page.get_by_label("Version").select_option("2")
    lead = "1 trace of version 2 in eu in the last 7 days, 1 with an error (100%)."
    expect(page.get_by_text(lead)).to_be_visible()
    expect(rows(page, "Traces")).to_have_text([re.compile("eu 2")])
    link(page, "Versions").click()
    expect(rows(page, "Error rate").filter(has_text="1 of 1")).to_have_count(1)
    expect(page.get_by_text("too few traces in the last 7 days")).to_be_visible()


def test_a_model_with_no_price_is_never_free(page, api, project):
    call = {"gen_ai.request.model": "home-made", "gen_ai.usage.input_tokens": 12}
    send(api, project, [span(1, "call", attributes=call | {"gen_ai.operation.name": "chat"})])
    page.goto(f"/projects/{project['slug']}/production")
    expect(page.get_by_role("link", name="Cost unpriced No price for 1 trace")).to_be_visible()
    expect(rows(page, "Traces")).to_contain_text("unpriced")
    expect(page.get_by_role("main")).not_to_contain_text("$0")


def test_a_scores_failures_lead_to_their_traces_and_export(page, api, project):
    for name, value in (("bad", 0), ("good", 1), ("fine", 1)):
        send(api, project, [span(1, name)], trace_id=name.encode().hex().zfill(32))
        post_scores(api, project, (name.encode().hex().zfill(32), MARKUP, value))
    page.goto(f"/projects/{project['slug']}/production")
    expect(page.get_by_text("66.7% of 3 pass (95% CI 20.8% to 93.9%)")).to_be_visible()
    link(page, "1 failed").click()
    expect(rows(page, "Traces")).to_have_text([re.compile("^bad")])
    expect(rows(page, "Traces")).to_be_in_viewport()
    assert_inert(page)
    with page.expect_download() as download:
        link(page, "Export JSONL").click()
    lines = download.value.path().read_text().splitlines()
    assert [json.loads(line)["name"] for line in lines] == ["bad"]
    page.get_by_role("link", name="Remove filter Failed").click()
    expect(rows(page, "Traces")).to_have_count(3)


def test_filters_by_user_and_metadata(page, api, project):
    def trace(user, plan):
        about = {"user.id": user, "metadata": json.dumps({"plan": plan, "a": "b:c"})}
        return [span(1, f"{user} on {plan}", attributes=about)]

    send(api, project, trace("ada", "pro"), trace("ada", "free"), trace("bo", "pro"))
    page.goto(f"/projects/{project['slug']}/production")
    press(page, "Filters")
    expect(page.locator("#users option")).to_have_count(2)
    page.get_by_label("User").fill("ada")
    page.get_by_label("Metadata").fill("plan")
    press(page, "Apply")
    expect(page.get_by_role("alert")).to_contain_text("key:value")
    page.get_by_label("Metadata").fill("plan:pro\na:b:c\n")
    press(page, "Apply")
    expect(rows(page, "Traces")).to_have_text([re.compile("ada on pro")])


def test_the_table_fills_live_but_not_under_the_reader(page, api, project):
    send(api, project, [span(1, "first")])
    page.goto(f"/projects/{project['slug']}/production#traces")
    traces = rows(page, "Traces")
    expect(traces).to_have_count(1)
    send(api, project, [span(1, "second", at=time.time() - 30)])
    expect(traces).to_have_text([re.compile("second"), re.compile("first")])

    traces.last.hover()
    read = traces.filter(has_text="first")
    place = read.bounding_box()
    send(api, project, [span(1, "third", at=time.time() - 10)])
    waiting = page.get_by_role("button", name="1 new trace")
    expect(waiting).to_be_visible()
    assert (traces.count(), read.bounding_box()) == (2, place)
    waiting.click()
    expect(traces.first).to_contain_text("third")
    page.mouse.move(0, 0)
    expect(page.get_by_text("3 traces in the last 24 hours")).to_be_attached(timeout=60_000)


@pytest.mark.parametrize("session_id", [MARKUP, ".."])
def test_a_session_reads_as_a_conversation(page, api, project, session_id):
    def turn(ago, history, answer):
        messages = json.dumps({"messages": [{"role": "user", "content": each} for each in history]})
        said = {"session.id": session_id, "input.value": messages, "output.value": answer}
        return [span(1, MARKUP, at=time.time() - ago, attributes=said)]

    long = "word " * 100 + "end"
    send(api, project, turn(60, ["Hello", MARKUP], long), turn(90, ["Hello"], "Hi"), [span(1, "x")])
    page.goto(f"/projects/{project['slug']}/production/sessions")
    expect(page.get_by_text("1 session in the last 24 hours.")).to_be_visible()
    expect(rows(page, "Sessions")).to_contain_text("Hello")
    assert_inert(page)
    link(page, session_id).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(session_id)
    expect(page.locator(".prose")).to_have_text(["Hello", "Hi", MARKUP, long])
    assert_inert(page)
    link(page, "Show its traces").click()
    expect(rows(page, "Traces")).to_have_count(2)
    assert_inert(page)


def test_a_trace_joins_a_dataset_without_its_answer(page, api, project):
    def items():
        datasets = api.get(f"/projects/{project['id']}/datasets").json()
        return {
            dataset["name"]: [
                (
                    item["input"],
                    item["expected_output"],
                    item["actual_output"],
                    item["source_trace_id"],
                )
                for item in api.get(f"/datasets/{dataset['id']}").json()["items"]
            ]
            for dataset in datasets
        }

    trace_id, said = "ab" * 16, {"input.value": '{"q": "2 + 2"}', "output.value": "5"}
    send(api, project, [span(1, "silent")])
    address = send(api, project, [span(1, "sum", attributes=said)], trace_id=trace_id)
    page.goto(f"/projects/{project['slug']}/production")
    press(page, "Add to “From production”")
    expect(link(page, "In “From production”")).to_be_visible()
    first = {"From production": [({"q": "2 + 2"}, None, None, trace_id)]}
    assert items() == first

    page.goto(address)
    press(page, "Choose a dataset or an expected output")
    press(page, "Add item")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert items() == first
    press(page, "Choose a dataset or an expected output")
    page.get_by_label("Or a new one").fill("Sums")
    page.get_by_label("Expected output", exact=True).fill("4")
    press(page, "Add item")
    link(page, "In “Sums”").click()
    expect(page.get_by_role("dialog")).to_contain_text(trace_id)
    assert items() == first | {"Sums": [({"q": "2 + 2"}, "4", None, trace_id)]}


def test_versions_are_compared_with_intervals(page, api, project):
    def traces(version, ago, n, errors):
        about = {"at": time.time() - ago, "attributes": {"opengrade.version": version}}
        return [
            [span(1, version, error="No" if each < errors else None, **about)] for each in range(n)
        ]

    # Newcombe (1998), example (a): 56/70 against 48/80 differ by 0.0524 to 0.3339.
    send(api, project, *traces("old", 600, 80, 48), *traces("new", 60, 70, 56))
    page.goto(f"/projects/{project['slug']}/production/versions")
    expect(page.get_by_text("Against old, new is worse on errors")).to_be_visible()
    new = rows(page, "Error rate").first
    expect(new).to_contain_text(re.compile(r"56 of 70.*\+20\.0 points\+5\.2 to \+33\.4Worse"))
    page.get_by_label("Baseline").select_option("new")
    expect(page.get_by_text("Against new, old is better on errors")).to_be_visible()
    new.click()
    expect(page.get_by_text("70 traces of version new")).to_be_attached()
    expect(link(page, "Errors")).to_have_attribute("aria-current", "true")
