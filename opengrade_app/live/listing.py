"""Lists of interactions, with their scores and the warnings about their judges."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Select, Text, exists, func, or_, union
from sqlmodel import Session, col, select

from opengrade_app.db.bulk import among, columns_of
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.verdict import Label
from opengrade_app.judges.base import OUTPUT_INVALID
from opengrade_app.judges.warnings import output_warning
from opengrade_app.live.models import LiveInteraction
from opengrade_app.live.plan import load_plan
from opengrade_app.live.schemas import (
    InteractionCounts,
    InteractionFilter,
    InteractionPage,
    InteractionView,
    JudgeStatus,
    JudgeWarning,
    LiveScoreView,
)
from opengrade_app.scores.models import Score
from opengrade_app.scores.trace_scores import scores_of_traces

_RECENT_SCORES = 50


def list_interactions(
    session: Session, project_id: uuid.UUID, wanted: InteractionFilter
) -> InteractionPage:
    """Newest first."""
    query = (
        select(*columns_of(LiveInteraction))
        .where(LiveInteraction.project_id == project_id, *_conditions(wanted))
        .order_by(col(LiveInteraction.created_at).desc(), col(LiveInteraction.id).desc())
    )
    rows = session.execute(query.offset(wanted.offset).limit(wanted.limit + 1)).all()
    return InteractionPage(
        items=with_scores(session, project_id, rows[: wanted.limit]),
        judge_warnings=list(_warnings(session, project_id)),
        next_offset=wanted.offset + wanted.limit if len(rows) > wanted.limit else None,
    )


def count_interactions(
    session: Session, project_id: uuid.UUID, wanted: InteractionFilter
) -> InteractionCounts:
    row: Any = LiveInteraction
    kept = (row.project_id == project_id, *_conditions(wanted))
    statuses = select(row.judge_status, func.count()).where(*kept).group_by(row.judge_status)
    counts = Counter(dict(session.exec(statuses).all()))
    fails = (scores.where(col(Score.project_id) == project_id) for scores in failing_scores())
    # Apart, each is one join; under an OR they would be a look-up for every interaction.
    failed = union(*(select(row.id).where(*kept, scores.exists()) for scores in fails))
    return InteractionCounts(
        n_interactions=counts.total(),
        n_failed=session.exec(select(func.count()).select_from(failed.subquery())).one(),
        n_waiting=counts[JudgeStatus.PENDING] + counts[JudgeStatus.RUNNING],
        n_errors=counts[JudgeStatus.ERROR],
    )


def failing_scores() -> tuple[Select[Any], Select[Any]]:
    """Subqueries for what fails an interaction: a FAIL of its own, and one on its trace."""
    row = LiveInteraction
    failed = select(Score.id).where(Score.label == Label.FAIL)
    return (
        failed.where(Score.interaction_id == row.id),
        failed.where(Score.project_id == row.project_id, Score.trace_id == row.source_trace_id),
    )


def has_interactions(session: Session, project_id: uuid.UUID) -> bool:
    return session.exec(select(exists().where(col(LiveInteraction.project_id) == project_id))).one()


def with_scores(
    session: Session, project_id: uuid.UUID, interactions: Sequence[Any]
) -> list[InteractionView]:
    views = [InteractionView.model_validate(row) for row in interactions]
    columns = columns_of(Score)
    columns += [col(Score.name).label("kind"), col(Score.value).label("score")]
    query = select(*columns).where(among(Score.interaction_id, [view.id for view in views]))
    own = defaultdict(list)
    for row in session.execute(query.order_by(col(Score.name))):
        own[row.interaction_id].append(LiveScoreView.model_validate(row))
    trace_ids = {view.source_trace_id for view in views if view.source_trace_id}
    joined = scores_of_traces(session, project_id, trace_ids)
    for view in views:
        view.scores = own[view.id]
        view.trace_scores = joined.get(view.source_trace_id or "", [])
    return views


def _conditions(wanted: InteractionFilter) -> Iterator[Any]:
    row: Any = LiveInteraction
    if wanted.since and wanted.until and wanted.since > wanted.until:
        raise Invalid("`since` must not be later than `until`.")
    if wanted.since:
        yield row.created_at >= wanted.since
    if wanted.until:
        yield row.created_at <= wanted.until
    if wanted.judge_status:
        yield row.judge_status == wanted.judge_status
    if text := (wanted.search or "").strip():
        fields = (row.question, row.answer, row.external_id)
        yield or_(*(field.icontains(text, autoescape=True) for field in fields))
    for pair in wanted.metadata:
        key, colon, value = pair.partition(":")
        if not (key and colon):
            raise Invalid(f"Write the metadata filter '{pair[:100]}' as key:value.")
        yield row.meta.op("->>", return_type=Text)(func.text(key)) == value
    if wanted.failed_only:
        # OFFSET 0 keeps these look-ups by index, which stop with the page, and never a scan.
        yield or_(*(scores.offset(0).exists() for scores in failing_scores()))


def _warnings(session: Session, project_id: uuid.UUID) -> Iterator[JudgeWarning]:
    for judge in load_plan(session, project_id).judges:
        # One reply gives all of a judge's metrics.
        name = judge.score_names[0]
        query = select(Score.meta).where(
            Score.project_id == project_id,
            Score.name == name,
            col(Score.interaction_id).is_not(None),
        )
        recent = session.exec(query.order_by(col(Score.updated_at).desc()).limit(_RECENT_SCORES))
        asked = [about for about in recent if about and "judgment_id" in about]
        invalid = [about for about in asked if about.get("reason") == OUTPUT_INVALID]
        if invalid and (warning := output_warning(len(invalid), len(asked), invalid[0]["model"])):
            yield JudgeWarning(kind=name, **warning)
