import pytest

from tests.live.support import Live
from tests.model_server import model

__all__ = ["model"]


@pytest.fixture
def live(api, project):
    return Live(api, project)
