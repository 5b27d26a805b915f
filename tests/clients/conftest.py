import pytest

from tests.clients.model import forecast
from tests.model_server import ModelServer
from tests.traces.conftest import tracing

__all__ = ["tracing"]


@pytest.fixture(scope="package")
def weather_model():
    with ModelServer() as running:
        running.script = forecast
        yield running
