import re

from playwright.sync_api import expect

from tests.access.test_login_pages import log_in
from tests.browser.support import rows


def test_a_read_key_sees_the_library_and_nothing_that_writes(page, api, lab, new_key):
    config = lab.create("app-configs", name="shown", model={"name": "small"})
    api.put(f"{lab.path}/app-config-aliases/live", json={"app_config_id": config["id"]})
    made = {
        "datasets": lab.dataset(name="shown"),
        "evaluators": lab.evaluator(name="shown"),
        "metrics-sets": lab.create("metrics-sets", name="shown", entries=[{"kind": "mrr"}]),
        "app-configs": config,
    }
    page.goto("/")
    log_in(page, new_key("read")["key"])
    expect(page.get_by_role("heading", name="Projects")).to_be_visible()
    main = page.get_by_role("main")
    buttons = main.locator("button:visible:not(.json *), a.button:not([download])")
    for tab, thing in made.items():
        page.goto(f"/projects/{lab.project['slug']}/{tab}")
        expect(main.get_by_role("link", name="shown")).to_be_visible()
        expect(buttons).to_have_count(0)
        page.goto(f"/projects/{lab.project['slug']}/{tab}/{thing['id']}")
        expect(main.get_by_role("heading", name="shown")).to_be_visible()
        expect(buttons).to_have_count(0)
        expect(main.locator("input:enabled:not([type=search]), textarea:enabled")).to_have_count(0)


def test_a_review_key_cannot_start_or_delete_experiments_or_projects(page, lab, new_key):
    lab.experiment(lab.dataset(), name="shown")
    page.goto("/")
    log_in(page, new_key("review")["key"])
    writing = page.get_by_role("button", name=re.compile("New|Upload|Delete|Cancel|Stop", re.I))
    expect(rows(page, "Projects").first).to_be_visible()
    expect(writing).to_have_count(0)
    page.goto(f"/projects/{lab.project['slug']}/experiments")
    expect(rows(page, "Experiments")).to_contain_text("shown")
    expect(writing).to_have_count(0)
