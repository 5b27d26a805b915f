"""Every name here is resolved by a stub, and the only server called is this file's own."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from opengrade_app import limits
from opengrade_app.access import outbound
from opengrade_app.errors import Invalid
from opengrade_app.settings import settings


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.append((self.path, self.headers, body))
        self.send_response(307 if self.path == "/moved" else 200)
        self.send_header("Location", "/hook")
        self.end_headers()
        try:
            for _ in range(100 if self.path == "/drip" else 1):
                self.wfile.write(b"x" * 100)
                time.sleep(0.05 if self.path == "/drip" else 0)
        except OSError:
            pass

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(outbound, "resolve", lambda host, port: ["127.0.0.1"])
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.calls = []
        server.url = f"http://hooks.test:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def allow(monkeypatch):
    def set_allowed(hosts):
        monkeypatch.setenv("OPENGRADE_ALLOWED_HOSTS", hosts)
        settings.cache_clear()

    set_allowed("")
    yield set_allowed
    settings.cache_clear()


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1"),
        *("100.64.0.1", "224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "fec0::1"),
        *("::ffff:127.0.0.1", "64:ff9b::a01:203", "2002:7f00:1::", "::127.0.0.1"),
    ],
)
def test_a_name_with_any_private_address_is_refused(monkeypatch, address):
    monkeypatch.setattr(outbound, "resolve", lambda host, port: ["1.2.3.4", address])
    with pytest.raises(Invalid, match="OPENGRADE_ALLOWED_HOSTS"):
        outbound.check_url("https://hooks.test/x")


@pytest.mark.parametrize("url", ["file:///etc/hosts", "hooks.test", "http://", "http://a:99999"])
def test_only_http_urls_are_taken(url):
    with pytest.raises(Invalid, match="must start with"):
        outbound.check_url(url)


def test_a_name_that_turns_private_after_the_check_is_not_called(monkeypatch, receiver):
    answers = iter([["1.2.3.4"], ["127.0.0.1"]])
    monkeypatch.setattr(outbound, "resolve", lambda host, port: next(answers))
    outbound.check_url(receiver.url)
    with pytest.raises(Invalid, match="private"):
        outbound.request("POST", receiver.url, json={}, timeout=20)
    assert receiver.calls == []


@pytest.mark.parametrize("entry", ["other.test, Hooks.Test", "127.0.0.0/8", "127.0.0.1"])
def test_an_allowed_host_is_called_under_its_name(allow, receiver, entry):
    allow(entry)
    reply = outbound.request("POST", f"{receiver.url}/hook?a=1", json={"n": 1}, timeout=20)
    [(path, headers, body)] = receiver.calls
    assert (reply.status_code, path, body) == (200, "/hook?a=1", b'{"n":1}')
    assert headers["Host"].startswith("hooks.test:")


def test_a_redirect_is_not_followed(allow, receiver):
    allow("hooks.test")
    assert outbound.request("POST", f"{receiver.url}/moved", json={}, timeout=20).status_code == 307
    assert len(receiver.calls) == 1


def test_a_dripping_reply_is_cut_off_and_the_path_stays_secret(allow, receiver):
    allow("hooks.test")
    with pytest.raises(outbound.CallFailed, match=r"^hooks.test did not answer within 0.3 s.$"):
        outbound.request("POST", f"{receiver.url}/drip", json={}, timeout=0.3)


def test_an_oversized_reply_is_refused(monkeypatch, allow, receiver):
    allow("hooks.test")
    monkeypatch.setattr(limits, "OUTBOUND_REPLY_BYTES", 10)
    with pytest.raises(outbound.CallFailed, match="more than"):
        outbound.request("POST", receiver.url, json={}, timeout=20)
