import re

from playwright.sync_api import expect

from tests.browser.support import MARKUP, assert_inert, link, press, rows, send, span
from tests.support import wait_for


def test_a_rule_from_creation_through_firing_to_deletion(page, api, project, webhook):
    received, path = [], f"/secret-{project['slug']}"
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: received.append(f)))
    send(api, project, *([span(1, "call", error="No" if n < 3 else None)] for n in range(10)))
    page.goto(f"/projects/{project['slug']}/production/alerts")
    press(page, "New rule")
    page.get_by_label("Name", exact=True).fill(MARKUP)
    page.get_by_role("spinbutton", name="Threshold").fill("120")
    page.get_by_label("Webhook URL").fill(webhook.url + path)
    press(page, "Create rule")
    expect(page.get_by_role("alert")).to_contain_text("from 0% to 100%")
    page.get_by_role("spinbutton", name="Threshold").fill("7")
    press(page, "Create rule")
    rule, history = rows(page, "Alert rules"), rows(page, "Alert history")
    expect(rule).to_contain_text(f"{MARKUP}Error rate over 1 hour is above 7%")

    press(page, "Check now")
    expect(rule).to_contain_text(re.compile("Firing.*30%n = 10"))
    expect(history).to_have_text([re.compile("Fired.*Sent")], timeout=30_000)
    assert_inert(page)
    page.goto(f"/projects/{project['slug']}")
    page.get_by_role("link", name=f"Alert firing {MARKUP}").click()

    press(page, f"Edit {MARKUP}")
    expect(page.get_by_role("spinbutton", name="Threshold")).to_have_value("7")
    expect(page.get_by_label("Webhook URL")).to_have_value("")
    page.get_by_label("Name", exact=True).fill("Errors")
    press(page, "Save rule")
    expect(rule).to_contain_text(re.compile("^Errors.*Firing"))
    press(page, "Test Errors")
    expect(history).to_have_count(2)
    wait_for(lambda: [body["event"] for body in webhook.bodies(path)] == ["firing", "test"])
    assert any("Error rate over" in frame for frame in received)
    assert not any(path in frame for frame in received)

    rule.get_by_role("link").click()
    expect(rows(page, "Traces")).to_have_count(3)
    link(page, "Alerts").click()
    press(page, "Delete Errors")
    press(page, "Delete rule")
    expect(page.get_by_text("No alert rules yet")).to_be_visible()


def test_a_fall_is_typed_as_a_positive_percentage(page, api, project):
    rules = f"/projects/{project['id']}/alert-rules"
    page.goto(f"/projects/{project['slug']}/production/alerts")
    press(page, "New rule")
    page.get_by_label("Name", exact=True).fill("Drift")
    expect(page.get_by_label("Score", exact=True)).to_be_hidden()
    page.get_by_label("Metric").select_option("score_mean")
    page.get_by_label("Score", exact=True).fill("helpful")
    page.get_by_label("Compared with").select_option("change")
    page.get_by_label("Fires when").select_option("Below")
    page.get_by_role("spinbutton", name="Threshold").fill("-20")
    press(page, "Create rule")
    expect(page.get_by_role("alert")).to_contain_text("positive number")
    page.get_by_role("spinbutton", name="Threshold").fill("20")
    press(page, "Create rule")
    press(page, "Edit Drift")
    [made] = api.get(rules).json()
    assert (made["operator"], made["threshold"], made["score_name"]) == ("lt", -0.2, "helpful")

    page.get_by_label("Enabled").uncheck()
    press(page, "Save rule")
    expect(rows(page, "Alert rules")).to_contain_text("Off")
    [saved] = api.get(rules).json()
    assert (saved["description"], saved["enabled"]) == (made["description"], False)
