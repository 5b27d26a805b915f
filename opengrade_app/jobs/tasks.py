"""The queue's own upkeep."""

from opengrade_app.jobs.queue import queue

HEARTBEAT_SECONDS = 2
STALLED_AFTER_SECONDS = 15


@queue.periodic(cron="* * * * * */5")
@queue.task(name="retry_stalled_jobs", priority=10)
async def retry_stalled_jobs(timestamp: int) -> None:
    """Hand the jobs of a killed worker to a living one."""
    jobs = queue.job_manager
    for job in await jobs.get_stalled_jobs(seconds_since_heartbeat=STALLED_AFTER_SECONDS):
        await jobs.retry_job(job)
