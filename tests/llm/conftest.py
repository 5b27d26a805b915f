import uuid

import pytest
from pydantic import SecretStr

from opengrade_app.llm.calls import call_models
from opengrade_app.llm.connection import Connection
from opengrade_app.llm.occasion import Occasion, Purpose
from opengrade_app.llm.options import Options
from tests.model_server import KEY, ModelServer, model

__all__ = ["model"]


@pytest.fixture
def stub():
    """A loopback model that no server is pointed at."""
    with ModelServer() as running:
        yield running


@pytest.fixture
def ask(stub, project, database):
    """`call_models` from this process. `options` are settings, and the rest is the occasion."""

    def run(requests, provider="openai", options=None, **occasion):
        chosen = Options.model_validate(stub.settings(provider, **(options or {})))
        given = {"purpose": Purpose.EXPERIMENT, "project_id": uuid.UUID(project["id"]), **occasion}
        return call_models(requests, Occasion(**given), Connection(chosen, SecretStr(KEY)))

    return run


@pytest.fixture
def judgments(api, project):
    """The project's judgments in full, oldest first."""

    def read(**filters):
        path = f"/projects/{project['id']}/judgments"
        listed = api.get(path, params={"limit": 1000, **filters}).json()["items"]
        return [api.get(f"/judgments/{each['id']}").json() for each in reversed(listed)]

    return read
