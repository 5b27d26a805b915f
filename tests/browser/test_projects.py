import re
import time

from playwright.sync_api import expect

from tests.browser.support import link, post_scores, press, rows, send, span


def test_an_empty_project_notices_its_first_trace(page, api, project):
    page.goto(f"/projects/{project['slug']}")
    expect(page.get_by_text("Point any OpenTelemetry exporter")).to_be_visible()
    send(api, project, [span(1, "first")])
    expect(page.get_by_text("1 trace in the last 24 hours, with no errors.")).to_be_visible()


def test_what_needs_attention_leads_to_its_traces(page, api, project):
    send(api, project, [span(1, "fine")])
    send(api, project, [span(1, "disliked")], trace_id="cd" * 16)
    post_scores(api, project, ("cd" * 16, "thumbs", 0))
    page.goto("/")
    expect(rows(page, "Projects").filter(has_text=project["name"])).to_contain_text("Needs review")
    link(page, project["name"]).click()
    page.get_by_role("link", name="Needs review 1 trace or interaction").click()
    expect(rows(page, "Traces")).to_have_text([re.compile("disliked")])


def test_retention_has_a_dry_run_before_it_is_saved(page, api, project):
    def names():
        return [each["name"] for each in api.get(f"{home}/traces").json()["items"]]

    home = f"/projects/{project['slug']}"
    send(api, project, [span(1, "new")], [span(1, "old", at=time.time() - 40 * 86400)])
    page.goto(f"{home}/settings")
    expect(page.get_by_text("Production data is kept for ever.")).to_be_visible()
    page.get_by_label("Days to keep").fill("30")
    press(page, "Dry run")
    expect(page.locator(".stat")).to_have_text(["Traces1", "Spans1"])
    assert api.get(f"{home}/retention").json()["retention_days"] is None
    press(page, "Save this period")
    press(page, "Save period")
    expect(page.get_by_text("Production data is kept for 30 days.")).to_be_visible()
    assert names() == ["new", "old"]
    press(page, "Purge now")
    press(page, "Purge")
    expect(page.get_by_text("would delete nothing")).to_be_visible(timeout=30_000)
    assert names() == ["new"]
    press(page, "Remove this period")
    press(page, "Remove period")
    expect(page.get_by_text("Production data is kept for ever.")).to_be_visible()


def test_deleting_a_project_asks_for_its_slug(page, api, project):
    page.goto("/")
    link(page, f"Retention and deletion of {project['name']}").click()
    press(page, "Delete project…")
    page.get_by_role("textbox").fill("yes")
    press(page, "Delete project")
    expect(page.get_by_role("alert")).to_contain_text(f"Type {project['slug']}")
    assert api.get(f"/projects/{project['id']}").status_code == 200
    page.get_by_role("textbox").fill(project["slug"])
    press(page, "Delete project")
    expect(page.get_by_role("heading", level=1)).to_have_text("Projects")
    assert api.get(f"/projects/{project['id']}").status_code == 404
