"""A bounded queue that a thread empties in batches."""

import collections
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from opengrade.errors import CouldNotRun, NotAllowed, NotFound
from opengrade.quiet import warn
from opengrade.values import describe_error

Entry = TypeVar("Entry")

QUEUE_BYTES = 64 * 2**20
BATCH_ENTRIES = 500
_SECONDS_BETWEEN_BATCHES = 1
# About five minutes in all, so that a restart of the server loses nothing.
_SECONDS_BETWEEN_TRIES = (1, 2, 4, 8, 15, *[30] * 9)


class Outbox(Generic[Entry]):
    """Adding never blocks. `send` must be safe to repeat."""

    def __init__(self, what: str, send: Callable[[list[Entry]], None], batch_bytes: int) -> None:
        self._what, self._send, self._batch_bytes = what, send, batch_bytes
        self._queue: collections.deque[tuple[Entry, int]] = collections.deque()
        # Reentrant, because the garbage collector can end a generator's span at any point.
        self._changed = threading.Condition(threading.RLock())
        self._thread: threading.Thread | None = None
        self._bytes = self._n_added = self._n_settled = self._n_failures = 0
        self._hurry_until = 0

    def add(self, entry: Entry, size: int) -> None:
        with self._changed:
            if self._bytes + size > QUEUE_BYTES:
                warn(f"{self._what} were dropped", "The server is not keeping up with them.")
                return
            self._queue.append((entry, size))
            self._bytes += size
            self._n_added += 1
            if self._has_full_batch():
                self._changed.notify_all()
            if self._thread is None:
                thread = threading.Thread(target=self._work, name="opengrade", daemon=True)
                thread.start()
                self._thread = thread

    def flush(self, deadline: float) -> bool:
        """Wait for what was added so far, but only for one more try if the server is away."""
        with self._changed:
            target, failures = self._n_added, self._n_failures
            self._hurry_until = target
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: self._n_settled >= target or self._n_failures > failures,
                deadline - time.monotonic(),
            )
            return self._n_settled >= target and self._n_failures == failures

    def _work(self) -> None:
        while batch := self._next_batch():
            self._deliver([entry for entry, _size in batch])
            with self._changed:
                self._bytes -= sum(size for _entry, size in batch)
                self._n_settled += len(batch)
                self._changed.notify_all()

    def _next_batch(self) -> list[tuple[Entry, int]]:
        with self._changed:
            self._changed.wait_for(
                lambda: self._is_hurried() or self._has_full_batch(), _SECONDS_BETWEEN_BATCHES
            )
            batch = take_batch(self._queue, self._batch_bytes)
            if not batch:
                self._thread = None
            return batch

    def _is_hurried(self) -> bool:
        return self._hurry_until > self._n_settled

    def _has_full_batch(self) -> bool:
        return len(self._queue) >= BATCH_ENTRIES or self._bytes >= self._batch_bytes

    def _deliver(self, batch: list[Entry]) -> None:
        for pause in (*_SECONDS_BETWEEN_TRIES, None):
            try:
                return send_all_but_refused(self._what, self._send, batch)
            except Exception as error:
                is_final = pause is None or not isinstance(error, CouldNotRun)
                warn(f"{self._what} {'were dropped' if is_final else 'must wait'}", str(error))
                with self._changed:
                    self._n_failures += 1
                    self._changed.notify_all()
                    if is_final:
                        return None
                    self._hurry_until = 0
                    self._changed.wait_for(self._is_hurried, pause)
        return None


def take_batch(queue: collections.deque[tuple[Entry, int]], room: int) -> list[tuple[Entry, int]]:
    """The oldest entries with their sizes, up to the one that fills the room."""
    batch: list[tuple[Entry, int]] = []
    while queue and len(batch) < BATCH_ENTRIES and room > 0:
        batch.append(queue.popleft())
        room -= batch[-1][1]
    return batch


def send_all_but_refused(
    what: str, send: Callable[[list[Entry]], None], batch: list[Entry]
) -> None:
    """The server takes a batch whole or not at all, so halve it to find the entry at fault."""
    try:
        send(batch)
    except (CouldNotRun, NotAllowed, NotFound):
        raise
    except Exception as error:
        if len(batch) == 1:
            warn(f"one of the {what} was dropped", describe_error(error))
            return
        middle = len(batch) // 2
        send_all_but_refused(what, send, batch[:middle])
        send_all_but_refused(what, send, batch[middle:])
