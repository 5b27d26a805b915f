"""The worker process: runs the jobs in every feature's `tasks.py`, and scores live traffic."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import procrastinate

from opengrade_app import import_from_features
from opengrade_app.db.connections import conninfo
from opengrade_app.jobs.queue import queue
from opengrade_app.jobs.tasks import HEARTBEAT_SECONDS, STALLED_AFTER_SECONDS
from opengrade_app.live.scorer import keep_scoring
from opengrade_app.processes import prepare_to_serve

CONCURRENT_JOBS = 8
_LIVE_THREADS = 4


async def _work() -> None:
    # Jobs and live scoring share these, and the default is too few on a small machine.
    threads = ThreadPoolExecutor(CONCURRENT_JOBS + _LIVE_THREADS)
    asyncio.get_running_loop().set_default_executor(threads)
    connector = procrastinate.PsycopgConnector(conninfo=conninfo(), min_size=1, max_size=4)
    with queue.replace_connector(connector):
        async with queue.open_async():
            live = asyncio.create_task(keep_scoring())
            await queue.run_worker_async(
                concurrency=CONCURRENT_JOBS,
                delete_jobs="successful",
                fetch_job_polling_interval=1,
                update_heartbeat_interval=HEARTBEAT_SECONDS,
                stalled_worker_timeout=STALLED_AFTER_SECONDS,
            )
            live.cancel()


def main() -> None:
    prepare_to_serve()
    # A foreign key can only be followed to a table that has been imported.
    import_from_features("models")
    import_from_features("tasks")
    asyncio.run(_work())


if __name__ == "__main__":
    main()
