"""Grades settled traces: every one by the code checks, and then a sample by the model judges."""

import asyncio
import functools
import logging
import uuid
from collections.abc import Awaitable, Callable, Sequence

from sqlmodel import Session

from opengrade_app.db.engine import call
from opengrade_app.errors import Busy
from opengrade_app.evaluators.sample import Sample
from opengrade_app.experiments.trace_answers import read_traces
from opengrade_app.live import arrivals, grading
from opengrade_app.live.arrivals import Standing
from opengrade_app.live.grading import Grade
from opengrade_app.live.models import TraceArrival
from opengrade_app.live.plan import LiveEvaluator, callable_judges, load_plan
from opengrade_app.live.samples import trace_sample
from opengrade_app.live.settings import get_settings, is_sampled
from opengrade_app.llm.connection import Connection, load_connection

log = logging.getLogger(__name__)

_JUDGED_TOGETHER = 32
_YIELD_SECONDS = 0.5

Step = Callable[[uuid.UUID, list[Standing]], Awaitable[None]]


async def grade(group: Sequence[TraceArrival]) -> None:
    """Arrivals of one project and stage. They stay until the end, and twice equals once."""
    project_id, for_judges = group[0].project_id, group[0].for_judges
    settled, open_ended = await call(arrivals.sort_out, group)
    for traces in arrivals.in_steps(settled):
        while await call(arrivals.in_burst):
            await asyncio.sleep(_YIELD_SECONDS)
        await _carefully(_judge if for_judges else _check, project_id, traces)
    await call(_close, group, open_ended)


async def _carefully(step: Step, project_id: uuid.UUID, traces: list[Standing]) -> None:
    """One trace that breaks a step must not cost the others their scores."""
    try:
        await step(project_id, traces)
    except Busy:
        raise
    except Exception:
        if len(traces) == 1:
            log.exception("Grading the trace %s stopped", traces[0].trace_id)
            return
        for trace in traces:
            await _carefully(step, project_id, [trace])


async def _check(project_id: uuid.UUID, traces: list[Standing]) -> None:
    await call(_run_checks, project_id, traces)


def _run_checks(session: Session, project_id: uuid.UUID, traces: list[Standing]) -> None:
    checks = load_plan(session, project_id).checks
    grades = grading.run_checks(project_id, checks, _samples(session, project_id, traces))
    current = _store(session, project_id, traces, checks, grades)
    settings = get_settings(session, project_id)
    sampled = [trace for trace in current if is_sampled(settings, trace.trace_id)]
    for start in range(0, len(sampled), _JUDGED_TOGETHER):
        some = sampled[start : start + _JUDGED_TOGETHER]
        arrivals.queue_again(session, project_id, some, for_judges=True)


async def _judge(project_id: uuid.UUID, traces: list[Standing]) -> None:
    judges, samples, connection = await call(_prepare, project_id, traces)
    slots = _slots(connection.options.max_concurrency)

    async def ask(judge: LiveEvaluator, sample: Sample) -> list[Grade]:
        if sample.output is None or await asyncio.to_thread(judge.obstacle, sample):
            return []
        async with slots:
            return await grading.run_judge(project_id, judge, sample, connection)

    found = await asyncio.gather(*(ask(judge, sample) for sample in samples for judge in judges))
    if samples:
        await call(_store, project_id, traces, judges, [one for some in found for one in some])


def _prepare(
    session: Session, project_id: uuid.UUID, traces: list[Standing]
) -> tuple[list[LiveEvaluator], list[Sample], Connection]:
    connection = load_connection(session)
    # Turning the judges off also stops what was waiting for them.
    if not get_settings(session, project_id).judge_traces:
        return [], [], connection
    judges = callable_judges(session, project_id, load_plan(session, project_id), connection)
    return judges, _samples(session, project_id, traces) if judges else [], connection


@functools.lru_cache(maxsize=1)
def _slots(width: int) -> asyncio.Semaphore:
    """Half of the calls in flight, so that no interaction queues behind a backlog of traces."""
    return asyncio.Semaphore(max(width // 2, 1))


def _samples(session: Session, project_id: uuid.UUID, traces: list[Standing]) -> list[Sample]:
    stored = read_traces(session, project_id, [trace.trace_id for trace in traces])
    return [trace_sample(trace) for trace in stored]


def _store(
    session: Session,
    project_id: uuid.UUID,
    traces: list[Standing],
    evaluators: Sequence[LiveEvaluator],
    grades: Sequence[Grade],
) -> list[Standing]:
    """Returns the traces that are still as they were read. The others get nothing."""
    if not grading.hold_projects(session, [project_id]):
        return []
    latest = arrivals.standings(session, project_id, [trace.trace_id for trace in traces])
    current = {trace.trace_id: trace for trace in set(latest) & set(traces)}
    kept = [grade for grade in grades if grade.subject.trace_id in current]
    grading.store_trace_grades(session, project_id, current, evaluators, kept)
    return list(current.values())


def _close(session: Session, group: Sequence[TraceArrival], open_ended: list[Standing]) -> None:
    project_id = group[0].project_id
    if grading.hold_projects(session, [project_id]):
        arrivals.queue_again(session, project_id, open_ended, for_judges=False)
        arrivals.remove(session, group)
