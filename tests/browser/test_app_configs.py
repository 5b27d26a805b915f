import json

from playwright.sync_api import expect

from tests.browser.support import MARKUP, assert_inert, link, press, rows


def test_a_config_gets_a_version_a_diff_and_an_alias(page, project):
    page.goto(f"/projects/{project['slug']}/app-configs")
    press(page, "New app config")
    page.get_by_label("Name").fill("assistant")
    page.get_by_label("Prompt").fill("[1]")
    press(page, "Save version")
    expect(page.get_by_role("alert")).to_contain_text("Prompt")
    page.get_by_label("Prompt").fill('{"system": "Answer in French."}')
    page.get_by_label("Model").fill('{"seed": 9007199254740993}')
    press(page, "Save version")

    press(page, "New version")
    page.get_by_label("Prompt").fill(json.dumps({"system": "Answer in German.", MARKUP: MARKUP}))
    press(page, "Save version")
    expect(page.locator(".diff del")).to_have_text(["French"])
    expect(page.locator(".diff ins")).to_have_text(["German", f'"{MARKUP}"'])
    assert_inert(page)

    press(page, "Point an alias here")
    page.get_by_label("Name").fill("production")
    press(page, "Set alias")
    link(page, "App configs").click()
    expect(rows(page, "App configs")).to_contain_text(["production → v2"])
    link(page, "assistant").click()
    press(page, "Remove alias production")
    press(page, "Remove alias")
    expect(rows(page, "Aliases")).to_have_count(0)
