"""Runs live evaluators on samples, and keeps the outcomes in the table of scores."""

import asyncio
import uuid
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Text, delete, or_
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col, select

from opengrade_app import jsontext, limits
from opengrade_app.db.bulk import among, ascending_ids
from opengrade_app.db.tables import now
from opengrade_app.evaluators.checks.base import NO_OUTPUT
from opengrade_app.evaluators.grading import Outcome
from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.verdict import Label
from opengrade_app.judges.base import Judge, JudgeGrader
from opengrade_app.live.plan import LiveEvaluator
from opengrade_app.llm.connection import Connection
from opengrade_app.llm.exchange import Status
from opengrade_app.llm.occasion import Occasion, Purpose, Subject
from opengrade_app.projects.models import Project
from opengrade_app.scores.models import TRACE_SCORE_KEY, Score
from opengrade_app.scores.schemas import Source

# Part of a trace score's key, so that ours never replace an outside judge's of the same name.
_AUTHOR = "OpenGrade"
NOT_ASKED = (Status.NO_MODEL, Status.OVER_BUDGET)
_REPLACED = (
    *("value", "text_value", "threshold", "label", "explanation", "meta"),
    *("evaluator_id", "updated_at"),
)
# Each of these only waits for one sample's reply, so that a slow one holds no other back.
_waiters = ThreadPoolExecutor(2 * limits.MODEL_CALLS_IN_FLIGHT, "live-judge")


@dataclass(frozen=True, slots=True)
class Grade:
    project_id: uuid.UUID
    subject: Subject
    evaluator: LiveEvaluator
    outcome: Outcome

    @property
    def name(self) -> str:
        return self.evaluator.score_name(self.outcome.metric)


def run_checks(
    project_id: uuid.UUID, checks: Sequence[LiveEvaluator], samples: Sequence[Sample]
) -> list[Grade]:
    """A check that cannot apply leaves nothing. An output may be missing only from the record."""
    return [
        Grade(project_id, sample.subject, check, outcome)
        for check in checks
        for sample, given in zip(samples, check.kind.grader(check.name).grade(samples), strict=True)
        for outcome in given
        if outcome.label != Label.SKIPPED and outcome.explanation != NO_OUTPUT
    ]


async def run_judge(
    project_id: uuid.UUID,
    judge: LiveEvaluator,
    sample: Sample,
    connection: Connection,
    *,
    fresh: bool = False,
) -> list[Grade]:
    assert isinstance(judge.kind, Judge)
    occasion = Occasion(
        purpose=Purpose.LIVE, project_id=project_id, evaluator_id=judge.id, fresh=fresh
    )
    grader = JudgeGrader(judge.kind, judge.metrics, occasion, connection)
    [outcomes] = await asyncio.get_running_loop().run_in_executor(_waiters, grader.grade, [sample])
    return [Grade(project_id, sample.subject, judge, outcome) for outcome in outcomes]


def hold_projects(session: Session, project_ids: Collection[uuid.UUID]) -> set[uuid.UUID]:
    """Those that exist. Locked before their rows are, in the order that a deletion takes."""
    query = select(Project.id).where(among(Project.id, project_ids))
    return set(session.exec(query.with_for_update(read=True, key_share=True)))


def store_interaction_grades(
    session: Session, interaction_ids: Collection[uuid.UUID], grades: Sequence[Grade]
) -> None:
    """A judge that could not be asked again leaves its earlier score, which is still true."""
    statement = insert(Score)
    reason = statement.excluded.meta.op("->>", return_type=Text)("reason")
    statement = statement.on_conflict_do_update(
        index_elements=["interaction_id", "name"],
        index_where=col(Score.interaction_id).is_not(None),
        set_={name: statement.excluded[name] for name in _REPLACED},
        where=or_(
            reason.is_(None),
            ~among(reason, NOT_ASKED),
            col(Score.label) == Label.SKIPPED,
        ),
    )
    _replace(
        session, statement, grades, "interaction_id", among(Score.interaction_id, interaction_ids)
    )


def store_trace_grades(
    session: Session,
    project_id: uuid.UUID,
    trace_ids: Collection[str],
    evaluators: Sequence[LiveEvaluator],
    grades: Sequence[Grade],
) -> None:
    """These take the place of whatever the evaluators said of the traces before."""
    statement = insert(Score)
    statement = statement.on_conflict_do_update(
        index_elements=TRACE_SCORE_KEY,
        index_where=col(Score.trace_id).is_not(None),
        set_={name: statement.excluded[name] for name in _REPLACED},
    )
    earlier = (
        col(Score.project_id) == project_id,
        among(Score.trace_id, trace_ids),
        among(Score.name, {name for each in evaluators for name in each.score_names}),
        col(Score.evaluator_id).is_not(None),
    )
    _replace(session, statement, grades, "trace_id", *earlier)


def _replace(
    session: Session, upsert: Any, grades: Sequence[Grade], subject: str, *earlier: Any
) -> None:
    """A score that is given again keeps its id, and one that is not is deleted."""
    moment, ids = now(), ascending_ids()
    rows = {
        (getattr(grade.subject, subject), grade.name): _row(session, grade)
        | {"id": uuid.UUID(next(ids)), "created_at": moment, "updated_at": moment}
        for grade in grades
    }
    stored = select(Score.id, getattr(Score, subject), Score.name).where(*earlier)
    if stale := [row[0] for row in session.execute(stored) if row[1:] not in rows]:
        session.execute(delete(Score).where(among(Score.id, stale)))
    if rows:
        # In one order, so that two workers cannot wait for each other.
        session.connection().execute(upsert, [rows[key] for key in sorted(rows)])


def _row(session: Session, grade: Grade) -> dict[str, Any]:
    outcome, evaluator, subject = grade.outcome, grade.evaluator, grade.subject
    thresholds = {metric.name: metric.threshold for metric in evaluator.metrics}
    is_unused = outcome.metadata.get("reason") == Status.NO_MODEL
    return {
        "project_id": grade.project_id,
        "interaction_id": subject.interaction_id,
        "trace_id": subject.trace_id,
        "author": _AUTHOR if subject.trace_id else None,
        "source": Source.JUDGE,
        "evaluator_id": (
            evaluator.id if is_unused else evaluator.stored_id(session, grade.project_id)
        ),
        "name": grade.name,
        "value": outcome.value,
        "text_value": outcome.text_value,
        "threshold": thresholds.get(outcome.metric),
        "label": outcome.label,
        "explanation": outcome.explanation and jsontext.storable(outcome.explanation),
        "meta": dict(outcome.metadata) or None,
    }
