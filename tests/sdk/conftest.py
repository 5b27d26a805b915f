import os
import subprocess
import sys
import textwrap
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

import opengrade
from opengrade import quiet, settings
from opengrade.tracing import destinations
from tests.model_server import model  # noqa: F401
from tests.support import clean_environment


@pytest.fixture(autouse=True)
def unconfigured(monkeypatch):
    """Each test starts with the SDK as it is after import."""
    for name in [name for name in os.environ if name.startswith(("OPENGRADE_", "OTEL_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(settings, "_given", {})
    monkeypatch.setattr(quiet, "_last_warned", {})
    monkeypatch.setattr(destinations, "_background", None)
    monkeypatch.setattr(destinations, "_is_configured", False)


@pytest.fixture
def client(server):
    with opengrade.Client(server.url) as opened:
        yield opened


@pytest.fixture
def connected(server, project):
    opengrade.init(project["slug"], url=server.url)


@pytest.fixture
def stored(client, project):
    """Gives the project's whole traces, oldest first, once all that is queued has been sent."""

    def read():
        assert opengrade.flush(60)
        found = list(client.traces.search(project["id"]))[::-1]
        return [client.traces.get(project["id"], each["trace_id"]) for each in found]

    return read


@pytest.fixture
def script(server, project, tmp_path):
    """Runs a program in a process of its own, which only its variables point at the server."""

    def run(code, **variables):
        (tmp_path / "program.py").write_text(textwrap.dedent(code))
        given = {"OPENGRADE_URL": server.url, "OPENGRADE_PROJECT": project["slug"]} | variables
        done = subprocess.run(
            [sys.executable, "program.py"],
            cwd=tmp_path,
            env=clean_environment(**{name: value for name, value in given.items() if value}),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


class Relay(ThreadingHTTPServer):
    """Stands before the server. `fault(method, path)` may give a status to answer in its place."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        self.upstream, self.url = upstream, f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.fault = lambda _method, _path: None
        self.forwards_faults = False


class RelayHandler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append((self.command, self.path, body))
        fault = self.server.fault(self.command, self.path)
        if not fault or self.server.forwards_faults:
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            answer = self.server.upstream.request(
                self.command, self.path, content=body, headers=headers
            )
        if fault:
            answer = httpx.Response(fault, json={"detail": "Busy."})
        self.send_response(answer.status_code)
        self.send_header("content-type", answer.headers.get("content-type", ""))
        self.end_headers()
        self.wfile.write(answer.content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay  # noqa: N815

    def log_message(self, *_details):
        pass


@pytest.fixture
def relay(server, monkeypatch):
    for module in ("connection", "tracing.outbox", "evaluation.recorder"):
        monkeypatch.setattr(f"opengrade.{module}._SECONDS_BETWEEN_TRIES", (0.05, 0.05, 0.05))
    upstream = httpx.Client(base_url=server.url, timeout=120, trust_env=False)
    with upstream, Relay(upstream) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()
