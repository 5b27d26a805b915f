import functools
import shutil
import uuid

import httpx
import pytest
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import expect, sync_playwright

from opengrade_app.db.engine import engine
from opengrade_app.settings import settings
from tests.offline import Exam, Lab
from tests.support import SHARED, Server

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None
)
hypothesis_settings.load_profile("seeded")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for the whole run. Tests keep apart by each using a project of their own."""
    with Server(tmp_path_factory.mktemp("server"), "--no-ui") as running:
        yield running


@pytest.fixture(scope="session")
def api(server):
    """A client whose relative paths start at /api/v1."""
    with httpx.Client(base_url=f"{server.url}/api/v1", timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def project(api):
    name = f"test-{uuid.uuid4().hex[:12]}"
    return api.post("/projects", json={"name": name}).raise_for_status().json()


@pytest.fixture
def lab(api, project):
    return Lab(api, project)


@pytest.fixture
def new_lab(api, project):
    return functools.partial(Exam, api, project)


@pytest.fixture
def database(server, monkeypatch):
    """Points this process at the server's database, for tests that call features directly."""
    monkeypatch.setenv("DATABASE_URL", server.database_url)
    settings.cache_clear()
    yield
    engine().dispose()
    settings.cache_clear()


@pytest.fixture(scope="session")
def shared():
    """Reference data published by others, which is kept beside the repository and not in it."""
    if not SHARED.is_dir():
        pytest.skip("the reference data is not beside this checkout")
    return SHARED


@pytest.fixture(scope="module")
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
    tab.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
    yield tab
    context.close()
    assert problems == []
