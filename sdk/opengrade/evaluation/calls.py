"""Calls the user's functions, sync or async, from threads that may block."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import functools
import inspect
import os
import queue
import threading
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from opengrade.errors import BadConfiguration, CouldNotRun

Job = TypeVar("Job")
Result = TypeVar("Result")

# Results that may wait for an upload before the task is held back.
_WAITING_RESULTS = 1000
_SECONDS_BETWEEN_LOOKS = 0.2


class Caller:
    """Coroutines all run on one loop: the given one, or else one that lasts as long as the process.

    A loop for each evaluation would break a client that keeps its connections between two.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self._loop = loop
        self._stopped = threading.Event()
        self._awaited: set[concurrent.futures.Future[Any]] = set()

    def call(self, function: Callable[[], Any], timeout: float | None) -> Any:
        """The result, awaited and, if it is a stream, read to its end."""
        if timeout is None:
            return self._finish(function, None)
        # A thread cannot be stopped, so one that overruns is left behind.
        future: concurrent.futures.Future[Any] = concurrent.futures.Future()

        def run() -> None:
            try:
                future.set_result(self._finish(function, timeout))
            except BaseException as error:
                future.set_exception(error)

        _start(run)
        if not concurrent.futures.wait([future], timeout).done:
            raise _too_slow(timeout)
        return future.result()

    def each(
        self, work: Callable[[Job], Result], jobs: Iterable[Job], concurrency: int
    ) -> Iterator[Result]:
        """Results as they come. With a concurrency of 1, the work stays on this thread."""
        if concurrency > 1:
            yield from self._in_threads(work, iter(jobs), concurrency)
            return
        for job in jobs:
            self.check()
            yield contextvars.copy_context().run(work, job)

    def stop(self) -> None:
        self._stopped.set()
        for future in self._awaited.copy():
            future.cancel()

    def check(self) -> None:
        if self._stopped.is_set():
            raise CouldNotRun("The evaluation was cancelled.")

    def _in_threads(
        self, work: Callable[[Job], Result], jobs: Iterator[Job], concurrency: int
    ) -> Iterator[Result]:
        results: queue.Queue[Any] = queue.Queue(_WAITING_RESULTS)
        turn = threading.Lock()

        def deliver(result: Any) -> None:
            while not self._stopped.is_set():
                with contextlib.suppress(queue.Full):
                    return results.put(result, timeout=_SECONDS_BETWEEN_LOOKS)
            return None

        def run() -> None:
            try:
                while not self._stopped.is_set():
                    with turn:
                        job = next(jobs)
                    deliver(contextvars.copy_context().run(work, job))
            except BaseException as end:
                deliver(end)

        for _ in range(concurrency):
            _start(run)
        while concurrency:
            self.check()
            try:
                result = results.get(timeout=_SECONDS_BETWEEN_LOOKS)
            except queue.Empty:
                continue
            if isinstance(result, StopIteration):
                concurrency -= 1
            elif isinstance(result, BaseException):
                raise result
            else:
                yield result

    def _finish(self, function: Callable[[], Any], timeout: float | None) -> Any:
        result = function()
        if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
            loop = self._loop or _shared_loop(os.getpid())
            future = asyncio.run_coroutine_threadsafe(_awaited(result, timeout), loop)
            self._awaited.add(future)
            future.add_done_callback(self._awaited.discard)
            result = future.result()
        return _joined(list(result)) if isinstance(result, Iterator) else result


class Arguments:
    """Which of the values on offer a function asks for, by the names of its parameters."""

    def __init__(
        self, function: Callable[..., Any], offered: Collection[str], *, skip: int = 0
    ) -> None:
        parameters = list(inspect.signature(function).parameters.values())
        self._takes_all = any(each.kind == each.VAR_KEYWORD for each in parameters)
        self._is_required = {
            each.name: each.default is each.empty
            for each in parameters[skip:]
            if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        }
        for name, is_required in self._is_required.items():
            if is_required and name not in offered:
                first = "the input and, by name," if skip else "any of"
                raise BadConfiguration(
                    f"{name_of(function)} has a parameter '{name}', but it can be given only "
                    f"{first} {', '.join(offered)}."
                )

    def pick(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """A parameter keeps its default where there is no value."""
        return {
            name: value
            for name, value in values.items()
            if self._is_required.get(name)
            or (value is not None and (self._takes_all or name in self._is_required))
        }


def name_of(function: Any) -> str:
    if isinstance(function, functools.partial):
        return name_of(function.func)
    return getattr(function, "__name__", type(function).__name__)


async def _awaited(result: Any, timeout: float | None) -> Any:
    limit = asyncio.timeout(timeout)
    try:
        async with limit:
            if inspect.isawaitable(result):
                result = await result
            if isinstance(result, AsyncIterator):
                result = _joined([chunk async for chunk in result])
    except TimeoutError:
        if timeout is not None and limit.expired():
            raise _too_slow(timeout) from None
        raise
    except SystemExit as error:
        # It would end the loop, and every other item with it.
        raise RuntimeError(f"sys.exit({error.code!r}) was called") from error
    return result


def _too_slow(timeout: float) -> TimeoutError:
    return TimeoutError(f"It took more than {timeout:g} seconds.")


def _joined(chunks: list[Any]) -> Any:
    return "".join(chunks) if all(isinstance(chunk, str) for chunk in chunks) else chunks


def _start(run: Callable[[], None]) -> None:
    """A daemon, so that Ctrl-C need not wait for a slow task."""
    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()


_loop_lock = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def _shared_loop(process_id: int) -> asyncio.AbstractEventLoop:
    with _loop_lock:
        if process_id not in _loops:
            loop = _loops[process_id] = asyncio.new_event_loop()
            threading.Thread(target=_run_forever, args=(loop,), daemon=True).start()
        return _loops[process_id]


def _run_forever(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # The task that raised it has it as its result too, and reports it.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()
