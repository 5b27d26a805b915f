"""Runs the real `opengrade` command for tests and benchmarks."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from opengrade_app import ROOT
from opengrade_app.server.postgres import PrivateCluster

OPENGRADE = Path(sys.executable).with_name("opengrade")
SHARED = ROOT.parent / "shared"
OPERATOR_KEY = "operator-key-for-tests"


def clean_environment(**variables):
    """This environment without anything that could point a test at a real server or database."""
    outside = ("OPENGRADE_", "OTEL_", "LLM_", "DATABASE_URL")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(outside)}
    return {**kept, **variables}


def run_opengrade(*arguments, cwd=None, **variables):
    return subprocess.run(
        [OPENGRADE, *map(str, arguments)],
        cwd=cwd,
        env=clean_environment(**variables),
        capture_output=True,
        text=True,
        timeout=300,
    )


def wait_for(condition, seconds=60):
    """Return the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


class Server:
    """`opengrade serve` on a free loopback port. It can be killed and started again."""

    def __init__(self, folder, *options, command="serve", program=OPENGRADE, **variables):
        self.folder = Path(folder)
        self.data_dir = self.folder / "data"
        self._command = [program, command, "--port", "0", "--data-dir", self.data_dir, *options]
        self._variables = variables

    def start(self):
        with (self.folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                self._command,
                cwd=self.folder,
                env=clean_environment(**self._variables),
                stdout=output,
                stderr=output,
            )
        self.url = self.wait_for_output(r"ready at (\S+)")[1]
        return self

    def wait_for_output(self, pattern):
        def printed():
            assert self.process.poll() is None, self.output
            return re.search(pattern, self.output)

        # Long enough for a checkout to compile its frontend.
        return wait_for(printed, seconds=900)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(150)

    def kill(self):
        """kill -9 the supervisor and everything under it, PostgreSQL included."""
        family = [psutil.Process(self.process.pid), *self.descendants()]
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, name):
        """The supervised process whose command holds `name`: web, worker or postgres."""

        def matches(child):
            with contextlib.suppress(psutil.NoSuchProcess):
                return any(word.endswith(name) for word in child.cmdline()[:3])

        children = psutil.Process(self.process.pid).children()
        return next(filter(matches, children), None)

    @property
    def output(self):
        return (self.folder / "output").read_text()

    @property
    def database_url(self):
        return PrivateCluster(self.data_dir).url

    def __enter__(self):
        return self.start()

    def __exit__(self, *_details):
        self.stop()


def bearer(key):
    return {"Authorization": f"Bearer {key}"}
