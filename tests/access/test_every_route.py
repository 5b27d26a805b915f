"""Walks every route in the OpenAPI document, so a new route is covered without a new test."""

import asyncio
import re
import uuid

import httpx
import pytest

from api.application import create_api
from api.routing import make_router
from tests.support import bearer

GRANTS = {
    "ingest": {"ingest"},
    "read": {"read"},
    "review": {"read", "review"},
    "write": {"ingest", "read", "review", "write"},
}
PUBLIC = {"/health", "/ready", "/api/v1/auth/status", "/api/v1/auth/session"}


@pytest.fixture
def operations(stranger):
    paths = stranger.get("/openapi.json").json()["paths"]
    return [
        (method, re.sub(r"{\w+}", str(uuid.UUID(int=1)), path), operation.get("x-scope"))
        for path, methods in paths.items()
        for method, operation in methods.items()
    ]


def test_only_the_known_routes_are_public_and_none_is_undeclared(operations):
    assert {path for _, path, scope in operations if scope == "public"} == PUBLIC
    assert [(method, path) for method, path, scope in operations if scope is None] == []


def test_every_route_refuses_no_key(operations, stranger):
    for method, path, scope in operations:
        if scope != "public":
            assert stranger.request(method, path).status_code == 401, (method, path)


@pytest.mark.parametrize("held", GRANTS)
def test_every_route_refuses_exactly_the_wrong_scopes(operations, stranger, new_key, held):
    headers = bearer(new_key(held)["key"])
    for method, path, scope in operations:
        status = stranger.request(method, path, headers=headers).status_code
        assert (status == 403) == (scope not in {"public", *GRANTS[held]}), (method, path, status)


def test_a_read_key_reaches_nothing_that_writes(operations):
    # These answer a question, and take a body only because the question is large.
    questions = ("/release-check", "/lint")
    for method, path, scope in operations:
        assert scope != "read" or method == "get" or path.endswith(questions), (method, path)


def test_a_route_with_no_scope_is_refused_even_without_auth():
    router = make_router("Forgotten")
    router.get("/forgotten")(lambda: "secret")
    application = create_api()
    application.include_router(router)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(application))
    answer = asyncio.run(client.get("http://localhost/api/v1/forgotten"))
    assert (answer.status_code, "no scope" in answer.text) == (403, True)
