from playwright.sync_api import expect

from tests.access.test_login_pages import log_in


def test_a_read_key_sees_results_and_nothing_that_writes(page, lab, new_key):
    dataset = lab.dataset()
    baseline, candidate = (lab.experiment(dataset, ["a0", "a1", "x"]) for _ in range(2))
    for experiment in (baseline, candidate):
        lab.evaluate(experiment)
    page.goto("/")
    log_in(page, new_key("read")["key"])
    expect(page.get_by_role("heading", name="Projects")).to_be_visible()
    main = page.get_by_role("main")
    compare = f"compare?baseline={baseline['id']}&candidate={candidate['id']}&tab=gate"
    for path in (candidate["id"], compare):
        page.goto(f"/projects/{lab.project['slug']}/experiments/{path}")
        expect(main.get_by_role("table", name="Items")).to_be_visible()
        expect(main.locator("button:visible")).to_have_count(0)
        expect(main.get_by_role("link", name="gate")).to_have_count(0)
        with page.expect_download() as download:
            main.get_by_role("link", name="as CSV").last.click()
        assert "q2" in download.value.path().read_text()
