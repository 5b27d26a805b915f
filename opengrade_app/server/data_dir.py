"""The data directory's lock, and reaching the database from commands other than `serve`."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from opengrade_app.db.connections import check_database
from opengrade_app.errors import CannotStart
from opengrade_app.server import postgres
from opengrade_app.server.supervisor import Child, Supervisor, start_module
from opengrade_app.settings import configure, settings


class DataDirInUse(CannotStart):
    pass


def lock_data_dir() -> IO[str]:
    """The lock is held until the file is closed or this process ends."""
    data_dir = settings().data_dir
    # Children run in another directory, where a relative path would mean something else.
    configure(OPENGRADE_DATA_DIR=data_dir)
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        _refuse_foreign_cluster(data_dir)
        lock = (data_dir / "lock").open("a")
    except OSError as error:
        raise CannotStart(
            f"Cannot use {data_dir} for data: {error.strerror}. Choose another --data-dir."
        ) from None
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise DataDirInUse(
            f"Another OpenGrade server is using {data_dir}. Stop it, or choose another --data-dir."
        ) from None
    return lock


def _refuse_foreign_cluster(data_dir: Path) -> None:
    """Starting on it would stop its own server, or write beside one that runs in a container."""
    if postgres.PrivateCluster(data_dir).exists and not (data_dir / "lock").exists():
        raise CannotStart(
            f"{data_dir} has a 'postgres' folder but no 'lock' file, so it is not OpenGrade's. "
            "Choose another --data-dir, or restore the whole directory."
        )


@contextmanager
def supervised_database() -> Iterator[Supervisor]:
    """A migrated database: the one in DATABASE_URL, else the locked data directory's own."""
    with ExitStack() as stack:
        cluster = postgres.PrivateCluster(settings().data_dir)
        private = settings().database_url is None
        if private:
            stack.callback(cluster.remove_socket)
        supervisor = stack.enter_context(Supervisor())
        if private:
            cluster.prepare()
            stop = postgres.STOP_SIGNAL
            supervisor.add(
                Child(name="database", start=cluster.start, stop_signal=stop, stop_seconds=120)
            )
            configure(DATABASE_URL=cluster.url)
        check_database()
        # In a child, so that this long-lived process never loads SQLAlchemy and Alembic.
        if start_module("opengrade_app.db.migrate").wait():
            raise CannotStart("The database could not be migrated.")
        yield supervisor


@contextmanager
def existing_database() -> Iterator[None]:
    """The database that `serve` uses with the same settings, whether or not it is running."""
    cluster = postgres.PrivateCluster(settings().data_dir)
    with ExitStack() as stack:
        try:
            if settings().database_url is None:
                if not cluster.exists:
                    raise CannotStart(
                        f"There is no OpenGrade data in {settings().data_dir}. "
                        "Give the server's --data-dir or DATABASE_URL."
                    )
                stack.enter_context(lock_data_dir())
            stack.enter_context(supervised_database())
        except DataDirInUse:
            configure(DATABASE_URL=cluster.url)
        yield
