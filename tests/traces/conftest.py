import pytest

from tests.otlp import Tracing


@pytest.fixture
def tracing(server):
    project = Tracing(server)
    with project.client:
        yield project
