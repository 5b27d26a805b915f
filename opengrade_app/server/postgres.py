"""The private PostgreSQL cluster in a data directory. It listens on no network port."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import psutil
import psycopg

from opengrade_app.errors import CannotStart
from opengrade_app.processes import die_with_parent
from opengrade_app.server.programs import postgres_bin
from opengrade_app.settings import running_as_root

_TUNING = {
    "shared_buffers": "512MB",
    "max_wal_size": "4GB",
    "work_mem": "32MB",
    "random_page_cost": "1.1",
    "max_connections": "200",
    # The statements behind errors can hold users' conversations.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
# SIGINT is PostgreSQL's fast shutdown: it does not wait for clients.
STOP_SIGNAL = signal.SIGINT


class PrivateCluster:
    def __init__(self, data_dir: Path) -> None:
        self._cluster = data_dir / "postgres"
        self._log = data_dir / "postgres.log"
        # Socket paths are limited to about 100 bytes, so the socket is in a temporary folder.
        self._socket_link = data_dir / "postgres-socket"
        self._account = _unprivileged_account() if running_as_root() else None

    @property
    def exists(self) -> bool:
        return self._cluster.exists()

    @property
    def url(self) -> str:
        socket_dir = quote(str(self._socket_link.resolve()), safe="")
        return f"postgresql://opengrade@{socket_dir}:5432/postgres"

    def prepare(self) -> None:
        """Create the cluster if it is new. The caller holds the data directory's lock."""
        self._stop_leftover_server()
        self.remove_socket()
        self._socket_link.symlink_to(self._own(Path(tempfile.mkdtemp(prefix="opengrade-"))))
        if not self.exists:
            self._initialise()

    def start(self) -> subprocess.Popen[bytes]:
        """Start the server and return once it takes connections."""
        self._stop_leftover_server()
        major = int((self._cluster / "PG_VERSION").read_text())
        options = ["-h", "", "-p", "5432", "-k", str(self._socket_link.resolve())]
        options += [f"--{name}={value}" for name, value in _TUNING.items()]
        # A killed server's backends take a moment to notice, and block the next until they do.
        for pause in (0, 0.5, 1, 2):
            time.sleep(pause)
            server = self._run(postgres_bin(major) / "postgres", self._cluster, options)
            while server.poll() is None:
                with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url):
                    return server
                time.sleep(0.03)
        raise self._failure("start")

    def remove_socket(self) -> None:
        if self._socket_link.is_symlink():
            shutil.rmtree(self._socket_link.resolve(), ignore_errors=True)
            self._socket_link.unlink()

    def _initialise(self) -> None:
        # Built aside and renamed, so that an interrupted first start leaves no half cluster.
        draft = self._cluster.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        locale = "C.UTF-8" if sys.platform == "linux" else "en_US.UTF-8"
        options = ["--username=opengrade", "--auth=trust", "--encoding=UTF8", f"--locale={locale}"]
        if self._run(postgres_bin() / "initdb", self._own(draft), options).wait():
            raise self._failure("create its data")
        draft.rename(self._cluster)

    def _run(self, program: Path, cluster: Path, options: list[str]) -> subprocess.Popen[bytes]:
        account = self._account
        handle = os.open(cluster, os.O_RDONLY)
        # The unprivileged account gets the open folder, so it needs no way through its parents.
        location = f"/proc/self/fd/{handle}" if account and sys.platform == "linux" else cluster
        try:
            with self._log.open("ab") as log:
                return subprocess.Popen(
                    [program, "-D", location, *options],
                    cwd="/",
                    env={"PATH": os.defpath},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[handle],
                    user=account and account.pw_uid,
                    group=account and account.pw_gid,
                    extra_groups=account and [],
                    start_new_session=True,
                    preexec_fn=lambda: die_with_parent(STOP_SIGNAL),
                )
        finally:
            os.close(handle)

    def _own(self, folder: Path) -> Path:
        if self._account:
            os.chown(folder, self._account.pw_uid, self._account.pw_gid)
        return folder

    def _stop_leftover_server(self) -> None:
        """End a server that a killed run left in this cluster; it would block the next start."""
        pid_file = self._cluster / "postmaster.pid"
        # After a reboot the file's number can belong to any process, so its start time must fit.
        with contextlib.suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
            pid, _, started = pid_file.read_text().splitlines()[:3]
            server = psutil.Process(int(pid))
            if abs(server.create_time() - int(started)) < 5 and server.name() == "postgres":
                server.send_signal(STOP_SIGNAL)
                while server.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.03)
        # PostgreSQL would take a zombie, or a stranger with that number, for a running server.
        # Shared memory, not this file, is what keeps two servers out of one cluster.
        pid_file.unlink(missing_ok=True)

    def _failure(self, action: str) -> CannotStart:
        last_line = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        return CannotStart(f"PostgreSQL could not {action}: {last_line} (see {self._log})")


def _unprivileged_account() -> pwd.struct_passwd:
    """PostgreSQL refuses to run as root."""
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")
