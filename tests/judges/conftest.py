import pytest

from tests.model_server import model

__all__ = ["model"]


@pytest.fixture
def preview(api, project):
    def run(config, status=200, **sample):
        body = {"config": config, "sample": sample}
        response = api.post(f"/projects/{project['id']}/evaluators/preview", json=body)
        assert response.status_code == status, response.text
        return response.json()

    return run
