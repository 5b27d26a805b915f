import uuid

import pytest


def test_project_is_found_by_id_and_by_slug(api, project):
    assert api.get(f"/projects/{project['id']}").json() == project
    assert api.get(f"/projects/{project['slug']}").json() == project
    assert api.get("/projects", params={"slug": project["slug"]}).json() == [project]


@pytest.mark.parametrize(
    ("name", "slug"), [("Support Bot (EU)", "support-bot-eu"), ("客服 助手", "客服-助手")]
)
def test_slug_comes_from_the_name(api, name, slug):
    created = api.post("/projects", json={"name": name})
    assert (created.status_code, created.json()["slug"]) == (201, slug)
    assert api.post("/projects", json={"name": name}).status_code == 409


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"name": " "}, 422),
        ({"name": "!!!"}, 400),
        ({"name": "x", "slug": "Not A Slug"}, 400),
        ({"name": "x", "slgu": "typo"}, 422),
    ],
)
def test_bad_project_is_refused(api, body, status):
    assert api.post("/projects", json=body).status_code == status


@pytest.mark.parametrize("reference", [uuid.UUID(int=1), "missing", "a%00b"])
def test_unknown_project_is_404(api, reference):
    answer = api.get(f"/projects/{reference}")
    assert answer.status_code == 404
    assert "no project" in answer.json()["detail"]


def test_text_that_cannot_be_stored_is_replaced(api):
    body = rb'{"name": "nul\u0000 half\ud83d whole\ud83d\ude00 slash\\u0000"}'
    created = api.post("/projects", content=body, headers={"content-type": "application/json"})
    assert created.json()["name"] == "nul\ufffd half\ufffd whole😀 slash\\u0000"
