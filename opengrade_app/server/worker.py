"""The worker process: runs the jobs in every feature's `tasks.py`."""

import asyncio
import importlib
import logging

import procrastinate

from opengrade_app import ROOT
from opengrade_app.db.connections import conninfo
from opengrade_app.jobs.queue import queue
from opengrade_app.jobs.tasks import HEARTBEAT_SECONDS, STALLED_AFTER_SECONDS

CONCURRENT_JOBS = 8


async def _work() -> None:
    connector = procrastinate.PsycopgConnector(conninfo=conninfo(), min_size=1, max_size=4)
    with queue.replace_connector(connector):
        async with queue.open_async():
            await queue.run_worker_async(
                concurrency=CONCURRENT_JOBS,
                delete_jobs="successful",
                fetch_job_polling_interval=1,
                update_heartbeat_interval=HEARTBEAT_SECONDS,
                stalled_worker_timeout=STALLED_AFTER_SECONDS,
            )


def main() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s")
    for module in (ROOT / "opengrade_app").glob("*/tasks.py"):
        importlib.import_module(f"opengrade_app.{module.parent.name}.tasks")
    asyncio.run(_work())


if __name__ == "__main__":
    main()
