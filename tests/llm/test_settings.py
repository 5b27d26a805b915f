import httpx
import psycopg
import pytest

from opengrade_app.db.engine import transaction
from opengrade_app.llm.connection import load_connection
from tests.llm.support import PROVIDERS
from tests.model_server import KEY, Fault, ModelServer
from tests.support import Server

PATH = "/settings/llm"


def probe(api):
    return api.post(f"{PATH}/test").raise_for_status().json()


def test_a_new_server_has_no_model(api):
    settings = api.get(PATH).json()
    assert (settings["model"], settings["api_key_set"]) == (None, False)
    assert (settings["daily_budget_usd"], set(settings["sources"].values())) == (10, {"env"})
    assert probe(api)["message"] == settings["problem"]


def test_a_change_touches_only_its_fields_and_null_clears(api, model):
    changed = api.put(PATH, json={"max_concurrency": 3}).json()
    assert (changed["model"], changed["max_concurrency"]) == ("gpt-4o-mini", 3)
    assert changed["sources"]["max_concurrency"] == changed["sources"]["api_key"] == "db"
    cleared = api.put(PATH, json={"max_concurrency": None}).json()
    assert (cleared["max_concurrency"], cleared["sources"]["max_concurrency"]) == (16, "env")
    reset = api.post(f"{PATH}/reset").json()
    assert (reset["model"], reset["sources"]["api_key"]) == (None, "db")


def test_a_price_of_your_own_goes_with_its_model(api, model):
    assert api.put(PATH, json={"input_price": 1}).json()["price"] == {"input": 1, "output": 0.6}
    assert api.put(PATH, json={"model": "ours"}).json()["price"] is None


@pytest.mark.parametrize(
    "change",
    [
        {"provider": "other"},
        {"api_base": "localhost:11434"},
        {"api_base": "http://[::1"},
        {"api_base": "http://a..invalid"},
        {"api_base": "http://127.0.0.1:99999"},
        {"api_base": f"http://me:{KEY}@127.0.0.1/v1"},
        {"api_base": f"http://127.0.0.1/v1?key={KEY}"},
        {"api_key": f"Bearer {KEY}"},
        {"max_concurrency": 0},
        {"daily_budget_usd": -1},
        {"key": KEY},
    ],
)
def test_bad_settings_are_refused_without_being_quoted(api, change):
    response = api.put(PATH, json=change)
    assert response.status_code == 422
    assert KEY not in response.text


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_connection_test_asks_the_model(api, model, provider):
    api.put(PATH, json=model.settings(provider))
    assert probe(api)["ok"]
    model.queue(Fault(503))
    assert "503" in probe(api)["message"]
    assert [call.protocol for call in model.calls] == [provider] * 2


def test_a_pasted_endpoint_works_as_its_base(api, model):
    api.put(PATH, json=model.settings(api_base=f" {model.url}/v1/chat/completions/ "))
    assert probe(api)["ok"]


def test_a_stored_key_is_not_sent_to_a_base_set_after_it(api, model):
    with ModelServer() as other:
        moved = api.put(PATH, json={"api_base": f"{other.url}/v1"}).json()
        assert (moved["api_key_set"], moved["api_key_withheld"]) == (False, True)
        assert "another address" in probe(api)["message"]
        assert KEY not in str(other.calls)
        api.put(PATH, json={"api_key": KEY})
        assert probe(api)["ok"]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_key_is_in_no_response_row_or_log(api, server, project, model, provider):
    seen = [api.put(PATH, json=model.settings(provider)), api.get(PATH)]
    # The model now refuses the key, and quotes it.
    model.key = "another"
    config = {"kind": "custom_judge", "criteria": "Polite", "fields": ["output"]}
    body = {"config": config, "sample": {"output": "Hi"}}
    seen.append(api.post(f"/projects/{project['id']}/evaluators/preview", json=body))
    seen += [api.post(f"{PATH}/test"), api.get(f"/projects/{project['id']}/judgments")]
    assert all("provided: [key]" in response.text for response in seen[2:])
    with psycopg.connect(server.database_url) as connection:
        rows = connection.execute("SELECT options, sealed_key FROM model_settings").fetchall()
    assert KEY not in f"{[response.text for response in seen]} {rows} {server.output}"


def test_the_environment_s_key_stays_with_its_address_and_sdk_variables_are_ignored(tmp_path):
    with ModelServer() as own, ModelServer(key=None) as other, ModelServer() as stray:
        variables = {"LLM_MODEL": "gpt-4o", "LLM_API_BASE": f"{own.url}/v1", "LLM_API_KEY": KEY}
        variables |= {"OPENAI_ORG_ID": "stray", "ANTHROPIC_AUTH_TOKEN": "stray"}
        for sdk in ("OPENAI", "ANTHROPIC", "TYPESAFE"):
            variables |= {f"{sdk}_API_KEY": "stray", f"{sdk}_CUSTOM_HEADERS": "X-Team: stray"}
            variables |= {f"{sdk}_BASE_URL": stray.url, f"{sdk}_LOG": "debug"}
        with (
            Server(tmp_path, "--no-ui", **variables) as server,
            httpx.Client(base_url=f"{server.url}/api/v1", timeout=120, trust_env=False) as api,
        ):
            assert api.get(PATH).json()["api_key_set"]
            assert probe(api)["ok"]
            for provider in PROVIDERS:
                api.put(PATH, json=other.settings(provider))
                assert probe(api)["ok"]
            assert api.post(f"{PATH}/reset").json()["api_key_set"]
        assert (len(own.calls), len(other.calls), stray.calls) == (1, 3, [])
        assert "stray" not in str(own.calls + other.calls)
        assert KEY not in str(other.calls) + server.output


@pytest.mark.parametrize(
    ("variables", "address", "problem"),
    [
        ({"LLM_MODEL": "claude-haiku-4-5", "LLM_API_KEY": KEY}, "anthropic.com", None),
        ({"LLM_PROVIDER": "typesafe", "LLM_API_KEY": KEY}, "typesafe.ai", None),
        ({"LLM_MODEL": "anthropic/claude", "LLM_API_KEY": "sk-ant-1"}, "openai", "Anthropic's"),
        ({"LLM_MODEL": "claude-haiku-4-5", "LLM_API_KEY": "sk-or-1"}, "anthropic", "OpenRouter's"),
        ({"LLM_MODEL": "claude-haiku-4-5", "LLM_API_KEY": "sk-ant-1"}, "anthropic.com", None),
        ({"LLM_MODEL": "gpt-4o"}, "openai.com", "API key is not configured"),
        ({"LLM_MODEL": "m", "LLM_API_KEY": KEY, "LLM_API_BASE": "x"}, "", "LLM_API_BASE is not"),
    ],
)
def test_what_the_environment_means(database, monkeypatch, variables, address, problem):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with transaction() as session:
        connection = load_connection(session)
    found = connection.problem(connection.options.model)
    assert address in connection.address
    assert problem in found if problem else found is None
