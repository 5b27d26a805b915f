"""Keeps a set of child processes running until told to stop."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from opengrade_app import ROOT
from opengrade_app.errors import CannotStart
from opengrade_app.processes import die_with_parent

_RESTART_PAUSE_SECONDS = 1


@dataclass(kw_only=True)
class Child:
    name: str
    start: Callable[[], subprocess.Popen[bytes]]
    stop_signal: signal.Signals = signal.SIGTERM
    stop_seconds: float = 5


class Supervisor:
    """A context manager. Leaving it stops the children, newest first."""

    def __init__(self) -> None:
        self._running: list[tuple[Child, subprocess.Popen[bytes]]] = []

    def __enter__(self) -> "Supervisor":
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, signal.default_int_handler)
        return self

    def __exit__(self, *_details: object) -> None:
        # A second Ctrl-C must not leave PostgreSQL behind.
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, signal.SIG_IGN)
        for child, process in reversed(self._running):
            process.send_signal(child.stop_signal)
            try:
                process.wait(child.stop_seconds)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def add(self, child: Child) -> subprocess.Popen[bytes]:
        process = child.start()
        self._running.append((child, process))
        return process

    def watch(self) -> None:
        """Restart any child that exits. Only a signal ends this."""
        while True:
            time.sleep(0.2)
            for index, (child, process) in enumerate(self._running):
                if process.poll() is None:
                    continue
                _report(f"The {child.name} exited with {process.returncode}; restarting it.")
                time.sleep(_RESTART_PAUSE_SECONDS)
                try:
                    self._running[index] = (child, child.start())
                except CannotStart as error:
                    _report(str(error))


def start_module(
    module: str, *arguments: str, keep_open: Sequence[int] = ()
) -> subprocess.Popen[bytes]:
    """Run one of our modules from our own root, so that a user's `api/` cannot shadow ours."""
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        pass_fds=keep_open,
        # Ctrl-C reaches only the supervisor, which then stops things in order.
        start_new_session=True,
        preexec_fn=die_with_parent,
    )


def _report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
