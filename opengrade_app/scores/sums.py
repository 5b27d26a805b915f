"""Sums over scores, in SQL."""

import uuid
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Float, cast, func, or_, select
from sqlmodel import Session, col

from opengrade_app.db.tables import now
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.verdict import Label
from opengrade_app.scores.models import Score
from opengrade_app.scores.schemas import ScoreSummary, ScoreSummaryRow, ScoreWindow


def pass_share(passes: ColumnElement[int], fails: ColumnElement[int]) -> ColumnElement[Any]:
    """NULL where nothing has a verdict."""
    return cast(passes, Float) / func.nullif(passes + fails, 0, type_=Float)


def summarise_trace_scores(
    session: Session, project_id: uuid.UUID, window: ScoreWindow
) -> ScoreSummary:
    """A row for each name and source, over the scores last written in the window."""
    until = window.until or now()
    since = window.since or until - timedelta(hours=24)
    if since >= until:
        raise Invalid("`since` must be earlier than `until`.")
    label = col(Score.label)
    is_reading = or_(label.is_(None), label.in_([Label.PASS, Label.FAIL]))
    passes, fails = (func.count().filter(label == each) for each in (Label.PASS, Label.FAIL))
    query = (
        select(
            col(Score.name),
            col(Score.source),
            func.count().label("count"),
            func.avg(Score.value).filter(is_reading).label("mean"),
            pass_share(passes, fails).label("pass_rate"),
        )
        .where(
            col(Score.project_id) == project_id,
            col(Score.run_id).is_(None),
            col(Score.trace_id).is_not(None),
            col(Score.updated_at).between(since, until),
        )
        .group_by(Score.name, Score.source)
        .order_by(Score.name, Score.source)
    )
    rows = [ScoreSummaryRow(**row._asdict()) for row in session.execute(query)]
    return ScoreSummary(since=since, until=until, rows=rows)
