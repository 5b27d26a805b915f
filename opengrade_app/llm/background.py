"""The event loop that a process makes all of its model calls on, and its way to the database."""

import asyncio
import functools
import threading
import time
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from sqlmodel import Session

from opengrade_app.db.engine import transaction
from opengrade_app.errors import Busy

Item = TypeVar("Item")
Result = TypeVar("Result")

_starting = threading.Lock()


def event_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _start()


@functools.cache
def _start() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model-calls", daemon=True).start()
    return loop


class Batched(Generic[Item, Result]):
    """Runs a function, in a thread, on whatever items are waiting. One group follows another."""

    def __init__(
        self, work: Callable[[Sequence[Item]], Sequence[Result]], *, rest: float = 0
    ) -> None:
        """`rest` is the seconds to let a next group form."""
        self._work, self._rest = work, rest
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._drain: asyncio.Task[None] | None = None

    async def __call__(self, item: Item) -> Result:
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((item, done))
        if self._drain is None or self._drain.done():
            self._drain = asyncio.create_task(self._run_all())
        return await done

    async def _run_all(self) -> None:
        while self._waiting:
            group, self._waiting = self._waiting, []
            try:
                results = await asyncio.to_thread(self._work, [item for item, _ in group])
            except Exception as error:
                for _, done in group:
                    done.set_exception(error)
            else:
                for (_, done), result in zip(group, results, strict=True):
                    done.set_result(result)
            await asyncio.sleep(self._rest)


class Grouped(Batched[Item, Result]):
    """Runs a feature function on whatever items are waiting, in one short transaction.

    Each caller waits for its own commit, yet many calls in flight need only one connection.
    """

    def __init__(
        self,
        feature: Callable[[Session, Sequence[Item]], Sequence[Result]],
        *,
        patience: int = 0,
        rest: float = 0,
    ) -> None:
        """`patience` is the seconds to keep trying while the database is away."""
        super().__init__(self._commit, rest=rest)
        self._feature, self._patience = feature, patience

    def _commit(self, items: Sequence[Item]) -> Sequence[Result]:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                with transaction() as session:
                    return self._feature(session, items)
            except Busy:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(1)
