"""Walks every page event, so a new handler is covered without a new test."""

import importlib

import pytest
from reflex_base.registry import RegistrationContext
from websockets.exceptions import ConnectionClosed, InvalidStatus

from state.access import event_scope
from tests.access.socket_client import open_tab
from tests.access.test_every_route import GRANTS
from tests.support import OPERATOR_KEY, bearer


@pytest.fixture(scope="module")
def events():
    importlib.import_module("opengrade_app.app")
    return {name: event_scope(name) for name in RegistrationContext.get().event_handlers}


def test_every_event_of_ours_declares_a_scope(events):
    assert [name for name, scope in events.items() if not scope and "setvar" not in name] == []


def test_no_event_can_be_sent_without_a_key_that_reads(server, new_key):
    for headers in ({}, bearer("wrong"), bearer(new_key("ingest")["key"])):
        with pytest.raises(InvalidStatus, match="403"), open_tab(server, headers):
            pass


@pytest.mark.parametrize("held", ["read", "review", "write"])
def test_every_event_refuses_a_wrong_scope(server, new_key, events, held):
    forbidden = {name: scope for name, scope in events.items() if scope not in GRANTS[held]}
    assert "admin" in forbidden.values()
    with open_tab(server, bearer(new_key(held)["key"])) as tab:
        for name, scope in forbidden.items():
            tab.send(name)
            expected = f"needs the '{scope}' scope" if scope else "declares no scope"
            assert expected in tab.read_until("refusal"), name


def test_uploads_need_the_write_scope(stranger, new_key):
    assert stranger.post("/_upload").status_code == 401
    assert stranger.post("/_upload", headers=bearer(new_key("read")["key"])).status_code == 403


def test_revoking_a_key_closes_its_socket(server, api, new_key):
    key = new_key("read")
    with open_tab(server, bearer(key["key"])) as tab:
        api.delete(f"/api-keys/{key['id']}")
        tab.send("reflex___state____state.hydrate")
        with pytest.raises(ConnectionClosed):
            tab.read_until("delta")


def test_a_tab_forgets_its_state_when_another_key_takes_it_over(server, new_key, events):
    create = next(name for name in events if name.endswith("keys_state.create"))
    with open_tab(server, bearer(OPERATOR_KEY), token="one-tab") as tab:
        tab.send(create, form={"name": "made in the tab", "scope": "admin"})
        assert "og_" in tab.read_until("made in the tab")
    with open_tab(server, bearer(new_key("read")["key"]), token="one-tab") as tab:
        assert "og_" not in tab.snapshot.replace("dialog_", "")


def test_another_site_cannot_open_the_socket(server):
    headers = {**bearer(OPERATOR_KEY), "Origin": "https://other.example"}
    with pytest.raises(InvalidStatus, match="403"), open_tab(server, headers):
        pass
