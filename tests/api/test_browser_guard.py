"""Other sites cannot use a visitor's browser to reach a server that has no keys."""

import pytest


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("127.0.0.1", 200),
        ("[::1]:8000", 200),
        ("rebound.example:8000", 400),
        ("localhost.rebound.example", 400),
    ],
)
def test_only_our_own_names_are_answered(api, host, status):
    assert api.get("/projects?limit=1", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Mode": "cors"},
    ],
)
def test_requests_from_other_origins_are_refused(api, headers):
    assert api.get("/projects", headers=headers).status_code == 403
    refused = api.post("/projects", json={"name": "planted"}, headers=headers)
    assert refused.status_code == 403
    assert "access-control-allow-origin" not in refused.headers
    assert api.get("/projects/planted").status_code == 404


def test_our_own_origin_and_links_from_elsewhere_pass(server, api):
    assert api.get("/projects?limit=1", headers={"Origin": server.url}).status_code == 200
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    answer = api.get("/projects?limit=1", headers=link)
    assert answer.status_code == 200
    assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]
