from playwright.sync_api import expect

from tests.access.test_login_pages import log_in
from tests.browser.support import rows, send, span


def test_a_read_key_sees_production_and_nothing_that_writes(page, api, project, new_key):
    home, rule = f"/projects/{project['slug']}", {"metric": "traffic", "threshold": 5}
    trace = send(api, project, [span(1, "shown", attributes={"input.value": "Hello"})])
    api.post(f"{home}/alert-rules", json={"name": "shown", **rule}).raise_for_status()
    api.put(f"{home}/retention", json={"retention_days": 30}).raise_for_status()
    page.goto("/")
    log_in(page, new_key("read")["key"])
    expect(rows(page, "Projects").first).to_be_visible()
    main = page.get_by_role("main")
    for address, words, buttons in (
        (f"{home}/production", "Hello", ["Custom", "Filters"]),
        (trace, "Hello", ["Copy id"]),
        (f"{home}/production/alerts", "Number of traces over 1 hour", []),
        (f"{home}/settings", "Production data is kept for 30 days", []),
    ):
        page.goto(address)
        expect(main.get_by_text(words).first).to_be_visible()
        expect(main.get_by_role("button")).to_have_text(buttons)
