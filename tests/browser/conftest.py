import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import Server

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("ui-server")) as running:
        yield running


@pytest.fixture(scope="package")
def api(server):
    with httpx.Client(base_url=f"{server.url}/api/v1", timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(scope="package")
def browser():
    """The machine's Chromium if it has one, else Playwright's own."""
    found = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def page(browser, server):
    """A tab that fails its test on a script error or a request to any other server."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 800})
    tab = context.new_page()
    problems = []
    tab.on("pageerror", lambda error: problems.append(str(error)))
    tab.on(
        "request",
        lambda request: (
            request.url.startswith((server.url, "data:", "blob:")) or problems.append(request.url)
        ),
    )
    yield tab
    context.close()
    assert problems == []
