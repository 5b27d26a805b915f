import httpx
import pytest

from tests.support import OPERATOR_KEY, Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed-server")
    # As an operator may really start it: with a key from a file, and among files of their own.
    (folder / "data" / "web").mkdir(parents=True)
    (folder / "data" / "web" / "index.html").write_text("mine")
    with Server(folder, OPENGRADE_API_KEY=f"{OPERATOR_KEY}\n") as running:
        yield running


@pytest.fixture(scope="package")
def api(server):
    headers = {"Authorization": f"Bearer {OPERATOR_KEY}"}
    with httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, trust_env=False) as client:
        yield client


@pytest.fixture
def stranger(server):
    with httpx.Client(base_url=server.url, trust_env=False) as client:
        yield client


@pytest.fixture(scope="package")
def new_key(api):
    def create(scope):
        body = {"name": f"{scope} key", "scope": scope}
        return api.post("/api-keys", json=body).raise_for_status().json()

    return create
