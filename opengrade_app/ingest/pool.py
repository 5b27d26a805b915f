"""The web process's side of the ingest processes: hands out requests and replaces the dead."""

import asyncio
import contextlib
import logging
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections import deque

from opengrade_app import ROOT, limits
from opengrade_app.errors import Busy
from opengrade_app.ingest.messages import LENGTH, Export, Outcome, frame

_log = logging.getLogger(__name__)
# Small requests that wait together share a transaction, which costs more than any one of them.
_GROUP_BYTES = limits.MIB
_STUCK_SECONDS = 300

_Waiting = tuple[Export, asyncio.Future[Outcome]]


class Pool:
    """Make and use it on the event loop: its processes end with the thread that starts them."""

    def __init__(self, size: int) -> None:
        self._waiting: deque[_Waiting] = deque()
        self._arrived = asyncio.Event()
        self._tasks = [asyncio.create_task(self._serve()) for _ in range(size)]

    async def submit(self, export: Export) -> Outcome:
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((export, answer))
        self._arrived.set()
        return await answer

    async def _serve(self) -> None:
        process = None
        # All start together, so that the first requests do not wait for one after another.
        with contextlib.suppress(OSError):
            process = await _start()
        while True:
            while not self._waiting:
                self._arrived.clear()
                await self._arrived.wait()
            process = await self._handle(process, self._next_group())

    def _next_group(self) -> list[_Waiting]:
        group = [self._waiting.popleft()]
        room = _GROUP_BYTES - len(group[0][0].body)
        while self._waiting and (room := room - len(self._waiting[0][0].body)) >= 0:
            group.append(self._waiting.popleft())
        return group

    async def _handle(self, process: Process | None, group: list[_Waiting]) -> Process | None:
        """Answer the group, and return the process to use next."""
        try:
            if process is None or process.returncode is not None:
                process = await _start()
            async with asyncio.timeout(_STUCK_SECONDS):
                outcomes = await _exchange(process, [export for export, _ in group])
        except Exception as error:
            _log.warning(
                "An ingest process was lost (%s); another will start.", type(error).__name__
            )
            if process:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
            process = None
            outcomes = [Busy("The spans were not stored. Send them again.")] * len(group)
        for (_, answer), outcome in zip(group, outcomes, strict=True):
            if not answer.done():
                answer.set_result(outcome)
        return process


async def _start() -> Process:
    # From our own root, so that no module in the working directory can shadow one of ours.
    return await asyncio.create_subprocess_exec(
        sys.executable, "-m", "opengrade_app.ingest.process", cwd=ROOT, stdin=PIPE, stdout=PIPE
    )


async def _exchange(process: Process, exports: list[Export]) -> list[Outcome]:
    assert process.stdin and process.stdout
    process.stdin.writelines(frame(exports))
    await process.stdin.drain()
    (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
    return pickle.loads(await process.stdout.readexactly(length))
