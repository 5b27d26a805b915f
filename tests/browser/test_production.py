import re
import time
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.browser.support import copy_and_run_snippet, link, rows, send, span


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


def test_table_and_chart_are_in_the_viewers_zone(browser, server, api, project):
    late = datetime.now(UTC).replace(hour=23, minute=30, second=0) - timedelta(days=3)
    send(api, project, [span(1, "late", at=late.timestamp())], [span(1, "recent")])
    next_day = f"{late + timedelta(days=1):%b %-d}"
    with browser.new_context(timezone_id="Asia/Singapore", locale="en-US") as context:
        page = context.new_page()
        page.goto(f"{server.url}/projects/{project['slug']}/production?range=30d")
        expect(rows(page, "Traces").last).to_contain_text(re.compile(f"{next_day},.* 07:30"))
        bar = page.get_by_role("link", name="1 trace, 0 with an error").first
        expect(bar.locator("time")).to_have_text(re.compile(rf"^{next_day}\b"))
        bar.click()
        expect(rows(page, "Traces")).to_have_text([re.compile("late")])
