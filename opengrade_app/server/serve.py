"""Starts the database, the web process and the worker, in that order."""

import errno
import fcntl
import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import httpx

from opengrade_app.db.connections import check_database
from opengrade_app.errors import CannotStart
from opengrade_app.server import frontend, postgres
from opengrade_app.server.supervisor import Child, Supervisor, start_module
from opengrade_app.settings import settings

WORKER = Child(name="worker", start=lambda: start_module("opengrade_app.server.worker"))


def serve(*, with_ui: bool, on_ready: Callable[[str], None]) -> None:
    """Run until interrupted. `on_ready` is called with the base URL, in a thread of its own."""
    data_dir = settings().data_dir
    # Children run in another directory, where a relative path would mean something else.
    configure(OPENGRADE_DATA_DIR=data_dir)
    with ExitStack() as stack:
        stack.enter_context(_lock(data_dir))
        listener = stack.enter_context(_listen(settings().host, settings().port))
        cluster = postgres.PrivateCluster(data_dir)
        stack.callback(cluster.remove_socket)
        supervisor = stack.enter_context(Supervisor())
        if settings().database_url is None:
            cluster.prepare()
            supervisor.add(
                Child(
                    name="database",
                    start=cluster.start,
                    stop_signal=postgres.STOP_SIGNAL,
                    stop_seconds=120,
                )
            )
            configure(DATABASE_URL=cluster.url)
        _prepare_database()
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
    with Supervisor() as supervisor:
        _prepare_database()
        supervisor.add(WORKER)
        supervisor.watch()


def configure(**variables: object) -> None:
    """Set variables for this process and its children. `None` leaves one as it is."""
    os.environ.update({name: str(value) for name, value in variables.items() if value is not None})
    settings.cache_clear()


def _prepare_database() -> None:
    check_database()
    # In a child, so that this long-lived process never loads SQLAlchemy and Alembic.
    if start_module("opengrade_app.db.migrate").wait():
        raise CannotStart("The database could not be migrated.")


def _web_process(listener: socket.socket, *, with_ui: bool) -> Child:
    handle = listener.fileno()
    arguments = [str(handle), "ui" if with_ui else "api"]
    return Child(
        name="web process",
        start=lambda: start_module("opengrade_app.server.web", *arguments, keep_open=[handle]),
    )


def _lock(data_dir: Path) -> IO[str]:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (data_dir / "lock").open("a")
    except OSError as error:
        raise CannotStart(
            f"Cannot use {data_dir} for data: {error.strerror}. Choose another --data-dir."
        ) from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise CannotStart(
            f"Another OpenGrade server is using {data_dir}. Stop it, or choose another --data-dir."
        ) from None
    return lock


def _listen(host: str, port: int) -> socket.socket:
    """The supervisor owns the socket, so requests wait through a restart of the web process."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(f"Port {port} is in use. Choose another with --port.") from None
        raise CannotStart(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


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
