"""How live interactions fared over a window."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

from sqlalchemy import Row, func, select, true
from sqlmodel import Session, col

from opengrade_app.evaluators.verdict import Label
from opengrade_app.live.listing import failing_scores
from opengrade_app.live.models import LiveInteraction
from opengrade_app.monitoring.schemas import RateInterval
from opengrade_app.monitoring.selection import Selection, bucket_number
from opengrade_app.overview.schemas import FailedInteraction, Live, LiveBucket, LiveFigures
from opengrade_app.scores.models import Score
from opengrade_app.stats.intervals import tidy

_ATTENTION_ROWS = 10
_QUESTION_CHARACTERS = 300


def read_live(session: Session, selection: Selection, edges: Sequence[datetime]) -> Live:
    row: Any = LiveInteraction
    label = col(Score.label)
    is_reading = label.is_(None) | label.in_([Label.PASS, Label.FAIL])
    own = select(
        func.bool_or(label == Label.FAIL).label("failed"),
        func.sum(Score.value).filter(is_reading).label("total"),
        func.count(col(Score.value)).filter(is_reading).label("n_values"),
    )
    own = own.where(Score.interaction_id == row.id).lateral()
    # Its own scores are read above in any case, so only its trace needs a look-up.
    _, trace_failed = failing_scores()
    failed = own.c.failed | trace_failed.exists()
    in_window = select().select_from(row).join(own, true())
    in_window = in_window.where(
        row.project_id == selection.project_id, selection.covers(row.created_at)
    )

    number = bucket_number(row.created_at, edges)
    totals = in_window.add_columns(
        number.label("number"),
        func.count().label("n"),
        func.count().filter(failed).label("n_failed"),
        func.sum(own.c.total).label("total"),
        func.sum(own.c.n_values).label("n_values"),
    )
    # ROLLUP adds the row for the whole window, which has no number.
    rows = {each.number: each for each in session.execute(totals.group_by(func.rollup(number)))}
    question = func.left(row.question, _QUESTION_CHARACTERS).label("question")
    failures = in_window.add_columns(row.id, question, row.source_trace_id, row.created_at)
    newest = failures.where(failed).order_by(row.created_at.desc()).limit(_ATTENTION_ROWS)
    return Live(
        series=[
            LiveBucket(start=start, end=end, **dict(_figures(rows.get(position))))
            for position, (start, end) in enumerate(pairwise(edges), 1)
        ],
        attention=[FailedInteraction.model_validate(each) for each in session.execute(newest)],
        **dict(_figures(rows[None])),
    )


def _figures(row: Row[Any] | None) -> LiveFigures:
    n, n_failed = (row.n, row.n_failed) if row else (0, 0)
    return LiveFigures(
        n_interactions=n,
        n_failed=n_failed,
        fail_rate=n_failed / n if n else None,
        fail_rate_ci=RateInterval.of(n_failed, n),
        mean_score=tidy(row.total / int(row.n_values)) if row and row.n_values else None,
    )
