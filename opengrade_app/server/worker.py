"""The worker process: runs the jobs in every feature's `tasks.py`, and scores live traffic."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor

import procrastinate

from opengrade_app import import_from_features
from opengrade_app.db.connections import conninfo
from opengrade_app.jobs.queue import SCORING_QUEUE, queue
from opengrade_app.jobs.tasks import HEARTBEAT_SECONDS, STALLED_AFTER_SECONDS
from opengrade_app.live.scorer import keep_scoring
from opengrade_app.processes import prepare_to_serve

# A judge's batch can take minutes, so scoring has slots of its own and never holds up an alert.
SCORING_SLOTS = 8
_SLOTS = {"default": 4, SCORING_QUEUE: SCORING_SLOTS}
_LIVE_THREADS = 4


async def _work() -> None:
    loop = asyncio.get_running_loop()
    # Jobs and live scoring share these, and the default is too few on a small machine.
    loop.set_default_executor(ThreadPoolExecutor(sum(_SLOTS.values()) + _LIVE_THREADS))
    stop = asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, stop.set)
    connector = procrastinate.PsycopgConnector(conninfo=conninfo(), min_size=1, max_size=6)
    with queue.replace_connector(connector):
        async with queue.open_async():
            parts = [stop.wait(), keep_scoring(), *map(_run_jobs, _SLOTS)]
            tasks = [asyncio.create_task(part) for part in parts]
            # When any part ends, all do, and the supervisor starts a whole worker again.
            ended, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in running:
                task.cancel()
            await asyncio.wait(running)
            for task in ended:
                task.result()


async def _run_jobs(name: str) -> None:
    await queue.run_worker_async(
        queues=[name],
        concurrency=_SLOTS[name],
        install_signal_handlers=False,
        delete_jobs="successful",
        fetch_job_polling_interval=1,
        update_heartbeat_interval=HEARTBEAT_SECONDS,
        stalled_worker_timeout=STALLED_AFTER_SECONDS,
    )


def main() -> None:
    prepare_to_serve()
    # A foreign key can only be followed to a table that has been imported.
    import_from_features("models")
    import_from_features("tasks")
    asyncio.run(_work())


if __name__ == "__main__":
    main()
