"""The worker's live scoring. It runs beside the job queue, so no long job can delay it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from functools import partial
from typing import Any

from opengrade_app import limits
from opengrade_app.db.engine import call
from opengrade_app.errors import Busy
from opengrade_app.jobs.tasks import HEARTBEAT_SECONDS
from opengrade_app.live import arrivals, claims, interaction_scoring, trace_scoring
from opengrade_app.live.models import Claimable, LiveInteraction, TraceArrival

log = logging.getLogger(__name__)

# Claimed rows, and the work that finishes them.
Job = tuple[Sequence[Claimable], Coroutine[Any, Any, None]]


async def keep_scoring() -> None:
    await asyncio.gather(
        _lane(LiveInteraction, _interactions, width=limits.MODEL_CALLS_IN_FLIGHT, pause=0.15),
        _lane(TraceArrival, partial(_traces, for_judges=False), width=100, pause=1),
        _lane(TraceArrival, partial(_traces, for_judges=True), width=32, pause=1),
    )


async def _interactions(room: int, is_idle: bool) -> Iterable[Job]:
    jobs: list[Job] = []
    for group in await call(interaction_scoring.take, room):
        prepared = asyncio.ensure_future(call(interaction_scoring.prepare, group[0]))
        jobs += [([row], interaction_scoring.score(row, prepared)) for row in group]
    return jobs


async def _traces(room: int, is_idle: bool, *, for_judges: bool) -> Iterable[Job]:
    if for_judges:
        groups = await call(arrivals.take, room, for_judges=True)
        return [([row], trace_scoring.grade([row])) for group in groups for row in group]
    # Checks are all computation, so more of them at once would only slow the worker's other work.
    groups = await call(arrivals.take, room, for_judges=False) if is_idle else []
    return [([row for group in groups for row in group], _in_turn(groups))] if groups else []


async def _in_turn(groups: list[list[TraceArrival]]) -> None:
    for group in groups:
        await trace_scoring.grade(group)


async def _lane(
    table: type[Claimable],
    take: Callable[[int, bool], Awaitable[Iterable[Job]]],
    *,
    width: int,
    pause: float,
) -> None:
    """Keep up to `width` rows claimed. What fails is left to lapse, and is then taken again."""
    running: dict[asyncio.Task[None], Sequence[Claimable]] = {}
    renewed = time.monotonic()
    while True:
        try:
            ended = [task for task in running if task.done()]
            for task in ended:
                del running[task]
            # All together: a pause for each of many failures would let the other claims lapse.
            await asyncio.gather(*ended)
            held = [row for rows in running.values() for row in rows]
            if held and time.monotonic() - renewed > HEARTBEAT_SECONDS:
                await call(claims.renew, table, held)
                renewed = time.monotonic()
            if room := width - len(held):
                for rows, work in await take(room, not held):
                    running[asyncio.create_task(work)] = rows
        except Exception as error:
            if not isinstance(error, Busy):
                log.exception("Live scoring hit an error, and goes on")
            await asyncio.sleep(1)
        if running:
            await asyncio.wait(running, timeout=pause)
        else:
            await asyncio.sleep(pause)
