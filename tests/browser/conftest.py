import httpx
import pytest

from tests.alerts.webhook import Webhook
from tests.support import Server


@pytest.fixture(scope="package")
def webhook():
    with Webhook() as listening:
        yield listening


@pytest.fixture(scope="package")
def server(tmp_path_factory, webhook):
    allowed = {"OPENGRADE_ALLOWED_HOSTS": f"127.0.0.1:{webhook.server_port}"}
    with Server(tmp_path_factory.mktemp("ui-server"), **allowed) as running:
        yield running


@pytest.fixture(scope="package")
def api(server):
    with httpx.Client(base_url=f"{server.url}/api/v1", timeout=120, trust_env=False) as client:
        yield client
