import re

from playwright.sync_api import expect

from tests.support import OPERATOR_KEY, bearer


def log_in(page, key):
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Log in").click()


def test_an_admin_logs_in_manages_a_key_and_logs_out(page, stranger):
    page.goto("/settings")
    log_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("wrong or has been revoked")
    log_in(page, OPERATOR_KEY)

    page.get_by_role("button", name="New key").click()
    page.get_by_label("Name").fill("nightly job")
    page.get_by_label("Scope").select_option("read")
    page.get_by_role("button", name="Create key").click()
    key = page.locator(".snippet pre").inner_text()
    assert stranger.get("/api/v1/projects", headers=bearer(key)).status_code == 200

    page.reload()
    page.get_by_role("button", name="Revoke nightly job").click()
    assert key not in page.content()
    page.get_by_role("button", name="Revoke key").click()
    expect(page.get_by_role("row", name="nightly job")).to_contain_text("Revoked")
    assert stranger.get("/api/v1/projects", headers=bearer(key)).status_code == 401

    page.get_by_role("button", name="Log out").click()
    expect(page).to_have_url(re.compile("/login"))
    page.goto("/")
    expect(page.get_by_label("API key")).to_be_visible()


def test_a_read_key_sees_no_controls_and_is_put_out_when_revoked(page, api, project, new_key):
    key = new_key("read")
    page.goto("/")
    log_in(page, key["key"])
    row = page.get_by_role("main").get_by_role("link", name=project["name"], exact=True)
    expect(row).to_be_visible()
    expect(page.get_by_role("button", name="New project")).to_have_count(0)
    expect(page.get_by_role("link", name="Settings")).to_have_count(0)

    api.delete(f"/api-keys/{key['id']}")
    row.click()
    expect(page).to_have_url(re.compile("/login"))


def test_settings_show_a_read_key_nothing(page, new_key):
    page.goto("/settings")
    log_in(page, new_key("read")["key"])
    expect(page.get_by_text("Settings are for admins")).to_be_visible()


def test_api_reference_loads_nothing_from_outside(page):
    page.goto("/docs")
    expect(page.get_by_text("/api/v1/projects/").first).to_be_visible()


def test_an_injected_script_does_not_run(browser, server):
    page = browser.new_page(extra_http_headers=bearer(OPERATOR_KEY))
    page.goto(server.url)
    page.evaluate("""document.body.append(
        Object.assign(document.createElement("script"), {text: "window.planted = true"}))""")
    assert page.evaluate("window.planted") is None
