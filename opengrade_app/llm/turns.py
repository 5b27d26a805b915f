"""Lets one process at a time send a request, so that the others can take its answer for free.

A turn is an advisory lock on one connection that the process keeps, so it ends with the process.
"""

import asyncio
import contextlib
import functools
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, LiteralString

import psycopg

from opengrade_app.db.connections import connect

_POLL_SECONDS = 0.2
_TAKE = "SELECT pg_try_advisory_lock(hashtextextended(%s, 0))"
_GIVE_BACK = "SELECT pg_advisory_unlock(hashtextextended(%s, 0))"

_thread = ThreadPoolExecutor(1, "model-turns")


@contextlib.asynccontextmanager
async def turn(key: str, patience: float, stopped: asyncio.Event) -> AsyncIterator[None]:
    """After `patience` seconds it goes ahead anyway: a lost machine's lock can last for hours."""
    run = functools.partial(asyncio.get_running_loop().run_in_executor, _thread, _run)
    deadline, is_mine = time.monotonic() + patience, False
    while not stopped.is_set() and time.monotonic() < deadline:
        if is_mine := await run(_TAKE, key):
            break
        await asyncio.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        if is_mine:
            await run(_GIVE_BACK, key)


def _run(statement: LiteralString, key: str) -> bool:
    try:
        return _connection().execute(statement, [key]).fetchone() == (True,)
    except psycopg.OperationalError:
        # Its locks went with it. The caller goes on, and learns from the cache if all is down.
        _connection.cache_clear()
        return True


@functools.cache
def _connection() -> psycopg.Connection[Any]:
    connection = connect()
    connection.autocommit = True
    return connection
