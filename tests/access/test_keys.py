import httpx
import psycopg
import pytest

from opengrade_app import limits
from tests.support import OPERATOR_KEY, Server, bearer, run_opengrade


def test_key_is_shown_once_and_stored_hashed(server, api, new_key):
    key = new_key("read")
    assert key["key"].startswith(key["prefix"])
    assert key["key"] not in api.get("/api-keys").text
    with psycopg.connect(server.database_url) as connection:
        stored = connection.execute("SELECT api_keys::text FROM api_keys").fetchall()
    assert key["prefix"] in str(stored)
    assert key["key"] not in str(stored)


def test_the_operators_own_files_in_the_data_directory_stay(server):
    assert (server.data_dir / "web" / "index.html").read_text() == "mine"


def test_use_is_recorded_and_revoking_takes_effect_at_once(api, stranger, new_key):
    key = new_key("read")
    assert stranger.get("/api/v1/projects", headers=bearer(key["key"])).status_code == 200
    assert [api.delete(f"/api-keys/{key['id']}").status_code for _ in range(2)] == [204, 204]
    refused = stranger.get("/api/v1/projects", headers=bearer(key["key"]))
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    listed = next(row for row in api.get("/api-keys").json() if row["id"] == key["id"])
    assert listed["last_used_at"] and listed["revoked_at"]
    assert api.delete("/api-keys/unknown").status_code == 404


def test_basic_auth_carries_the_key_as_its_password(stranger, new_key):
    answer = stranger.get("/api/v1/projects", auth=("any-project", new_key("read")["key"]))
    assert answer.status_code == 200


def test_session_from_login_to_logout(stranger, new_key):
    def status():
        return stranger.get("/api/v1/auth/status").json()

    assert status() == {
        "auth_required": True,
        "authenticated": False,
        "scope": None,
        "key_name": None,
    }
    key = new_key("review")["key"]
    login = stranger.post("/api/v1/auth/session", json={"api_key": key})
    assert login.status_code == 204
    assert "HttpOnly" in login.headers["set-cookie"]
    assert key not in login.headers["set-cookie"]
    assert (status()["scope"], status()["key_name"]) == ("review", "review key")

    copied = {"Cookie": login.headers["set-cookie"].partition(";")[0]}
    assert stranger.delete("/api/v1/auth/session").status_code == 204
    assert not stranger.cookies
    assert stranger.get("/api/v1/projects", headers=copied).status_code == 401


def test_wrong_and_ingest_keys_cannot_log_in(stranger, new_key):
    for key, status in [("wrong", 401), (new_key("ingest")["key"], 403)]:
        assert stranger.post("/api/v1/auth/session", json={"api_key": key}).status_code == status


@pytest.mark.parametrize("wanted", ["//other.example", "/\\other.example", "https://x", "/\t/x"])
def test_login_leads_only_to_our_own_pages(stranger, wanted):
    answer = stranger.post("/login", data={"api_key": OPERATOR_KEY, "wanted": wanted})
    assert answer.headers["location"] == "/"


def test_wrong_keys_are_throttled_and_valid_ones_are_not(stranger, new_key):
    # The server trusts this header from loopback, so the other tests' address stays clean.
    source = {"X-Forwarded-For": "127.0.0.77"}

    def attempt(key):
        return stranger.get("/api/v1/projects", headers={**source, **bearer(key)})

    # The count starts again each minute, so it may take up to twice the limit.
    answers = (attempt(f"guess-{n}") for n in range(2 * limits.WRONG_KEYS_A_MINUTE + 2))
    throttled = next(answer for answer in answers if answer.status_code != 401)
    assert (throttled.status_code, throttled.headers["retry-after"]) == (429, "60")
    assert attempt(new_key("read")["key"]).status_code == 200
    assert attempt(OPERATOR_KEY).status_code == 200


def test_keys_command_works_beside_a_running_server(server, stranger):
    def keys(*arguments):
        return run_opengrade("keys", *arguments, "--data-dir", server.data_dir).stdout

    key = keys("create", "rescue", "--scope", "admin").strip()
    assert stranger.get("/api/v1/api-keys", headers=bearer(key)).status_code == 200
    line = next(line for line in keys("list").splitlines() if "rescue" in line)
    assert keys("revoke", line.split()[0]) == "Revoked.\n"
    assert stranger.get("/api/v1/api-keys", headers=bearer(key)).status_code == 401


def test_keys_command_works_on_a_stopped_server(tmp_path):
    assert "no OpenGrade data" in run_opengrade("keys", "list", "--data-dir", tmp_path).stderr
    with Server(tmp_path, "--no-ui") as keyless, httpx.Client(trust_env=False) as client:
        body = {"name": "x", "scope": "read"}
        assert client.post(f"{keyless.url}/api/v1/api-keys", json=body).status_code == 409
    made = run_opengrade("keys", "create", "x", "--scope", "read", "--data-dir", keyless.data_dir)
    with Server(tmp_path, "--no-ui", OPENGRADE_API_KEY=OPERATOR_KEY) as keyed:
        headers = bearer(made.stdout.strip())
        assert httpx.get(
            f"{keyed.url}/api/v1/projects", headers=headers, trust_env=False
        ).is_success
