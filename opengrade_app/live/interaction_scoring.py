"""Scores interactions: claimed and stored in groups, but each judged and finished by itself."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import update
from sqlmodel import Session

from opengrade_app.db.tables import now
from opengrade_app.errors import Busy
from opengrade_app.evaluators.verdict import Label
from opengrade_app.live import claims, grading
from opengrade_app.live.grading import Grade
from opengrade_app.live.models import LiveInteraction
from opengrade_app.live.plan import Plan, callable_judges, load_plan
from opengrade_app.live.samples import interaction_sample
from opengrade_app.live.schemas import JudgeStatus
from opengrade_app.llm.background import Grouped
from opengrade_app.llm.connection import Connection, load_connection
from opengrade_app.llm.exchange import Status

log = logging.getLogger(__name__)

FAULT = "Scoring stopped on an unexpected error. The worker's log says what."


@dataclass(frozen=True)
class _Result:
    interaction: LiveInteraction
    # None when scoring broke down.
    grades: list[Grade] | None


def take(session: Session, room: int) -> list[list[LiveInteraction]]:
    """Grouped by what scores them."""
    groups: dict[object, list[LiveInteraction]] = {}
    for row in claims.claim(session, LiveInteraction, room, judge_status=JudgeStatus.RUNNING):
        groups.setdefault((row.project_id, row.metrics_set_id), []).append(row)
    return list(groups.values())


def prepare(session: Session, first: LiveInteraction) -> tuple[Plan, Connection]:
    plan = load_plan(session, first.project_id, first.metrics_set_id)
    connection = load_connection(session)
    callable_judges(session, first.project_id, plan, connection)
    return plan, connection


async def score(
    interaction: LiveInteraction, prepared: "asyncio.Future[tuple[Plan, Connection]]"
) -> None:
    project_id = interaction.project_id
    try:
        plan, connection = await prepared
        sample = interaction_sample(interaction)
        found = await asyncio.gather(
            *(
                grading.run_judge(project_id, judge, sample, connection, fresh=interaction.fresh)
                for judge in plan.judges
            ),
            asyncio.to_thread(grading.run_checks, project_id, plan.checks, [sample]),
        )
        await _finish(_Result(interaction, [grade for grades in found for grade in grades]))
    except Busy:
        raise
    except Exception:
        log.exception("Scoring the interaction %s stopped", interaction.id)
        await _finish(_Result(interaction, None))


def _store(session: Session, results: Sequence[_Result]) -> list[None]:
    grading.hold_projects(session, {each.interaction.project_id for each in results})
    held = claims.keep_held(session, LiveInteraction, [each.interaction for each in results])
    mine = {(row.id, row.claim) for row in held}
    kept = [each for each in results if (each.interaction.id, each.interaction.claim) in mine]
    graded = {each.interaction.id: each.grades for each in kept if each.grades is not None}
    grades = [grade for some in graded.values() for grade in some]
    grading.store_interaction_grades(session, graded, grades)
    if kept:
        session.execute(update(LiveInteraction), [_ending(each) for each in kept])
    return [None] * len(results)


def _ending(result: _Result) -> dict[str, object]:
    outcomes = [grade.outcome for grade in result.grades or ()]
    errors = [each for each in outcomes if each.label == Label.ERROR]
    # Having no model is no fault, unless somebody asked for a rescore and must hear why it is off.
    told = grading.NOT_ASKED if result.interaction.fresh else (Status.OVER_BUDGET,)
    unasked = [each for each in outcomes if each.metadata.get("reason") in told]
    problem = next((f"{each.metric}: {each.explanation}" for each in errors + unasked), None)
    is_broken = result.grades is None
    return {
        "id": result.interaction.id,
        "judge_status": JudgeStatus.ERROR if errors or is_broken else JudgeStatus.DONE,
        "judge_error": FAULT if is_broken else problem,
        "scored_at": now(),
        "due_at": None,
        "claim": None,
        "fresh": False,
    }


_finish = Grouped(_store, patience=60, rest=0.02)
