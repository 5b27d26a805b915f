"""The connection pool, and the transaction that each request, event or job step runs in."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import psycopg
import sqlalchemy
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlmodel import Session
from starlette.concurrency import run_in_threadpool

from opengrade_app.db.connections import connect
from opengrade_app.errors import Busy

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

CONNECTIONS = 30
_KEPT_OPEN = 10


@functools.cache
def engine() -> sqlalchemy.Engine:
    return sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=connect,
        pool_size=_KEPT_OPEN,
        max_overflow=CONNECTIONS - _KEPT_OPEN,
        pool_timeout=10,
        pool_pre_ping=True,
        # Errors reach the log, and parameters hold users' conversations and secrets.
        hide_parameters=True,
    )


@contextmanager
def transaction() -> Iterator[Session]:
    """Commit on leaving the block, or roll back on an error. Feature functions never commit."""
    try:
        with Session(engine(), expire_on_commit=False) as session, session.begin():
            yield session
    except (OperationalError, psycopg.OperationalError, PoolTimeout) as error:
        raise Busy("The database is busy or out of reach. Try again in a moment.") from error


async def call(
    feature: Callable[Concatenate[Session, Arguments], Result],
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Result:
    """Run a feature function from async code: in a thread, in a transaction of its own."""

    def run() -> Result:
        with transaction() as session:
            return feature(session, *args, **kwargs)

    return await run_in_threadpool(run)


def driver_connection(session: Session) -> psycopg.Connection[Any]:
    """The psycopg connection under a session, in the same transaction, for COPY and jobs."""
    session.flush()
    return cast(psycopg.Connection[Any], session.connection().connection.driver_connection)


def ping(session: Session) -> None:
    session.execute(sqlalchemy.text("SELECT 1"))
