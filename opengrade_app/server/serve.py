"""Starts the database, the web process and the worker, in that order."""

import errno
import ipaddress
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

import httpx

from opengrade_app.errors import CannotStart
from opengrade_app.server import frontend
from opengrade_app.server.data_dir import lock_data_dir, supervised_database
from opengrade_app.server.supervisor import Child, start_module
from opengrade_app.settings import configure, settings

_SHORTEST_EXPOSED_KEY = 16

WORKER = Child(name="worker", start=lambda: start_module("opengrade_app.server.worker"))


def serve(*, with_ui: bool, no_auth: bool = False, on_ready: Callable[[str], None]) -> None:
    """Run until interrupted. `on_ready` is called with the base URL, in a thread of its own."""
    with ExitStack() as stack:
        stack.enter_context(lock_data_dir())
        listener = stack.enter_context(_listen(settings().host, settings().port, no_auth=no_auth))
        supervisor = stack.enter_context(supervised_database())
        if with_ui:
            frontend.ensure_built()
        web = supervisor.add(_web_process(listener, with_ui=with_ui))
        url = _base_url(listener)
        _wait_until_ready(url, web)
        supervisor.add(WORKER)
        threading.Thread(target=on_ready, args=[url], daemon=True).start()
        supervisor.watch()


def work() -> None:
    """Run only a worker, for a server elsewhere on the same DATABASE_URL."""
    if settings().database_url is None:
        raise CannotStart("Set DATABASE_URL to the database that the servers use.")
    configure(OPENGRADE_DATA_DIR=settings().data_dir)
    with supervised_database() as supervisor:
        supervisor.add(WORKER)
        print("The worker is running.", flush=True)
        supervisor.watch()


def _web_process(listener: socket.socket, *, with_ui: bool) -> Child:
    handle = listener.fileno()
    arguments = [str(handle), "ui" if with_ui else "api"]
    return Child(
        name="web process",
        start=lambda: start_module("opengrade_app.server.web", *arguments, keep_open=[handle]),
    )


def _listen(host: str, port: int, *, no_auth: bool) -> socket.socket:
    """The supervisor owns the socket, so requests wait through a restart of the web process."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        address = str(socket.getaddrinfo(host, port, family)[0][4][0])
        _check_exposure(address, no_auth=no_auth)
        return socket.create_server((address, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(f"Port {port} is in use. Choose another with --port.") from None
        raise CannotStart(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


def _check_exposure(address: str, *, no_auth: bool) -> None:
    key = settings().api_key
    if no_auth and key:
        raise CannotStart("--no-auth contradicts OPENGRADE_API_KEY. Drop one of them.")
    if no_auth or ipaddress.ip_address(address).is_loopback:
        return
    if key is None or len(key.get_secret_value()) < _SHORTEST_EXPOSED_KEY:
        raise CannotStart(
            f"Other machines can reach {settings().host}, so set OPENGRADE_API_KEY to "
            f"{_SHORTEST_EXPOSED_KEY} or more random characters, or pass --no-auth."
        )


def _base_url(listener: socket.socket) -> str:
    bound, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, str(bound))
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _wait_until_ready(url: str, web: subprocess.Popen[bytes]) -> None:
    with httpx.Client(trust_env=False, timeout=1) as client:
        while web.poll() is None:
            try:
                if client.get(f"{url}/ready").is_success:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.05)
    raise CannotStart("The web process could not start.")
