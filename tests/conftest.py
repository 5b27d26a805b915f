import uuid

import httpx
import pytest
from hypothesis import settings as hypothesis_settings

from opengrade_app.db.engine import engine
from opengrade_app.settings import settings
from tests.support import SHARED, Server

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None
)
hypothesis_settings.load_profile("seeded")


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
