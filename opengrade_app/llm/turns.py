"""Lets one process at a time send a request, so that the others can take its answer for free.

A turn is an advisory lock on one connection that the process keeps, so it ends with the process.
"""

import asyncio
import contextlib
import functools
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any

import psycopg

from opengrade_app.db.connections import connect
from opengrade_app.llm.background import Batched

_POLL_SECONDS = 0.2
_CHANGE_LOCKS = """
    SELECT CASE WHEN is_wanted THEN pg_try_advisory_lock(id) ELSE pg_advisory_unlock(id) END
    FROM unnest(%s::text[], %s::boolean[]) WITH ORDINALITY AS given (key, is_wanted, place),
        hashtextextended(key, 0) AS id
    ORDER BY place
"""


@contextlib.asynccontextmanager
async def turn(key: str, patience: float, stopped: asyncio.Event) -> AsyncIterator[None]:
    """After `patience` seconds it goes ahead anyway: a lost machine's lock can last for hours."""
    deadline, is_mine = time.monotonic() + patience, False
    while not stopped.is_set() and time.monotonic() < deadline:
        if is_mine := await _change((key, True)):
            break
        await asyncio.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        if is_mine:
            await _change((key, False))


def _change_locks(changes: Sequence[tuple[str, bool]]) -> list[bool]:
    columns = [list(column) for column in zip(*changes, strict=True)]
    try:
        return [is_done for (is_done,) in _connection().execute(_CHANGE_LOCKS, columns)]
    except psycopg.OperationalError:
        # Its locks went with it. The caller goes on, and learns from the cache if all is down.
        _connection.cache_clear()
        return [True] * len(changes)


@functools.cache
def _connection() -> psycopg.Connection[Any]:
    connection = connect()
    connection.autocommit = True
    return connection


_change = Batched(_change_locks, rest=0.02)
