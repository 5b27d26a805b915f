from contextlib import closing

import pytest

from tests.alerts.support import Watched


@pytest.fixture
def watched(server):
    project = Watched(server)
    with closing(project.client):
        yield project
