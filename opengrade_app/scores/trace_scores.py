"""Scores on traces: an application's own metrics, end users' feedback and outside judges."""

import re
import uuid
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col, select

from opengrade_app.db.bulk import among, columns_of
from opengrade_app.db.tables import now
from opengrade_app.errors import Unprocessable
from opengrade_app.evaluators.verdict import Metric, verdict
from opengrade_app.masking.masker import Masker
from opengrade_app.masking.service import project_masker
from opengrade_app.scores.models import TRACE_SCORE_KEY, Score
from opengrade_app.scores.schemas import Accepted, ScoredTrace, TraceScoreCreate, TraceScoreView
from opengrade_app.traces.detail import get_trace
from opengrade_app.traces.models import Trace
from opengrade_app.traces.record import canonical_id

# OpenTelemetry's ids, and the UUIDs that Langfuse's clients make.
_USUAL_ID = re.compile(r"[0-9a-f]{32}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_MASKED = ("text_value", "explanation", "metadata")
_REPLACED = ("value", "text_value", "threshold", "label", "explanation", "meta", "updated_at")


def submit_trace_scores(
    session: Session,
    project_id: uuid.UUID,
    scores: Sequence[TraceScoreCreate],
    *,
    key_name: str | None = None,
) -> Accepted:
    """Store all of the scores or none. A score may come before its trace, unless its id is odd."""
    _check_trace_ids(session, project_id, {score.trace_id for score in scores})
    return store_trace_scores(session, project_id, scores, key_name=key_name)


def store_trace_scores(
    session: Session,
    project_id: uuid.UUID,
    scores: Sequence[TraceScoreCreate],
    *,
    key_name: str | None = None,
) -> Accepted:
    """Writing a key again replaces its score. With an API key, that is the author."""
    if masker := project_masker(session, project_id):
        scores = [_masked(score, masker) for score in scores]
    rows = [_row(project_id, score, key_name) for score in scores]
    last = {tuple(row[name] or "" for name in TRACE_SCORE_KEY): row for row in rows}
    statement = insert(Score)
    statement = statement.on_conflict_do_update(
        index_elements=TRACE_SCORE_KEY,
        index_where=col(Score.trace_id).is_not(None),
        set_={name: statement.excluded[name] for name in _REPLACED},
    )
    # In one order, so that two batches cannot wait for each other.
    session.connection().execute(statement, [last[key] for key in sorted(last)])
    return Accepted(accepted=len(last))


def scores_of_traces(
    session: Session, project_id: uuid.UUID, trace_ids: Collection[str]
) -> dict[str, list[TraceScoreView]]:
    """Each trace's scores by name, under its id as it was given. A trace with none has []."""
    found: dict[str, list[TraceScoreView]] = {canonical_id(each): [] for each in trace_ids}
    query = (
        select(*columns_of(Score))
        .where(Score.project_id == project_id, among(Score.trace_id, found))
        .order_by(col(Score.name), col(Score.source), col(Score.created_at), col(Score.id))
    )
    for row in session.execute(query):
        found[row.trace_id].append(TraceScoreView.model_validate(row))
    return {each: found[canonical_id(each)] for each in trace_ids}


def get_scored_trace(session: Session, project_id: uuid.UUID, trace_id: str) -> ScoredTrace:
    trace = get_trace(session, project_id, trace_id)
    return ScoredTrace(
        **dict(trace), scores=scores_of_traces(session, project_id, [trace_id])[trace_id]
    )


def _masked(score: TraceScoreCreate, masker: Masker) -> TraceScoreCreate:
    said = {field: masker.value(getattr(score, field)) for field in _MASKED}
    named = {"name": masker.key(score.name), "author": masker.identity(score.author)}
    return score.model_copy(update=said | named)


def _row(project_id: uuid.UUID, score: TraceScoreCreate, key_name: str | None) -> dict[str, Any]:
    moment, named = now(), score.author or None
    return {
        **score.model_dump(exclude={"metadata"}),
        "id": uuid.uuid4(),
        "project_id": project_id,
        "created_at": moment,
        "updated_at": moment,
        "label": verdict(Metric(score.name, threshold=score.threshold), score.value, score.label),
        "meta": score.metadata,
        # One key sends the feedback of many people, and none may overwrite another's.
        "author": key_name or named,
        "end_user": named if key_name else None,
    }


def _check_trace_ids(session: Session, project_id: uuid.UUID, trace_ids: set[str]) -> None:
    odd = {trace_id for trace_id in trace_ids if not _USUAL_ID.fullmatch(trace_id)}
    if not odd:
        return
    stored = select(Trace.trace_id).where(Trace.project_id == project_id)
    if unknown := odd - set(session.exec(stored.where(among(Trace.trace_id, odd)))):
        raise Unprocessable(
            f"'{min(unknown)}' is not a trace id. Give 32 hex characters, a UUID, "
            "or the id of a trace that is stored."
        )
