import pytest
from playwright.sync_api import expect

from tests.model_server import KEY, ModelServer, model

__all__ = ["model"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


@pytest.fixture
def received(page):
    """Everything that the server sends to the page over its socket."""
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    return frames


def test_a_model_is_set_up_and_tested_and_its_key_never_comes_back(
    page, api, server, model, received
):
    api.put("/settings/llm", json={"api_key": None, "model": None, "api_base": None})
    page.goto("/settings/models")
    expect(page.get_by_text("No model is set")).to_be_visible()
    expect(page.get_by_role("button", name="Test connection")).to_be_disabled()

    page.get_by_label("Provider").select_option("Anthropic")
    page.get_by_label("Model", exact=True).fill("claude-haiku-4-5")
    page.get_by_label("Base URL").fill(model.url)
    page.get_by_label("API key").fill(KEY)
    page.get_by_label("Calls at once").fill("many")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("valid integer")
    expect(page.get_by_label("API key")).to_have_value(KEY)

    page.get_by_label("Calls at once").fill("4")
    press(page, "Save")
    expect(page.get_by_text("claude-haiku-4-5 answered in")).to_be_visible(timeout=60_000)
    expect(page.get_by_label("API key")).to_have_value("")
    expect(page.get_by_label("Provider")).to_have_value("anthropic")

    page.get_by_label("Calls at once").fill("")
    press(page, "Save")
    expect(page.get_by_label("Calls at once")).to_have_attribute("placeholder", "16")
    assert (api.get("/settings/llm").json()["api_key_set"], len(model.calls)) == (True, 1)

    model.key = "another"
    press(page, "Test connection")
    expect(page.get_by_text("Check the API key")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Base URL")).to_have_value(model.url)
    assert received
    assert KEY not in f"{received} {page.content()} {server.output}"


def test_a_new_address_does_not_get_the_saved_key(page, api, model):
    with ModelServer() as other:
        page.goto("/settings/models")
        page.get_by_label("Base URL").fill(f"{other.url}/v1")
        press(page, "Save")
        expect(page.get_by_text("set for another address")).to_be_visible(timeout=60_000)
        assert KEY not in str(other.calls)
    for action in ("Remove key", "Clear settings"):
        press(page, action)
        page.get_by_role("alertdialog").get_by_role("button", name=action).click()
        expect(page.get_by_role("alertdialog")).to_be_hidden()
    expect(page.get_by_text("No model is set")).to_be_visible()
    assert set(api.get("/settings/llm").json()["sources"].values()) == {"env"}
