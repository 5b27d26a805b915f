"""Answers each of the calls that the Langfuse SDKs make for tracing and scores."""

import uuid
from collections.abc import AsyncIterator, Mapping
from typing import Any

from sqlmodel import Session

from opengrade_app import jsontext
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid
from opengrade_app.ingest.langfuse import schemas
from opengrade_app.ingest.langfuse.scores import store_scores
from opengrade_app.ingest.messages import DEFAULT_PROJECT, Signal, StoredBatch
from opengrade_app.ingest.service import find_project, named_project, take_in
from opengrade_app.ingest.wire import check_span_count

_MEDIA_ID_CHARACTERS = 22


async def ingest_batch(
    chunks: AsyncIterator[bytes], headers: Mapping[str, str], key_name: str | None
) -> schemas.IngestionResult:
    """Return once the events are committed."""
    stored = await take_in(chunks, headers, Signal.LANGFUSE, is_json=True)
    assert isinstance(stored, StoredBatch)
    results = stored.results
    if stored.scores:
        event_ids, scores = zip(*stored.scores, strict=True)
        reasons = await call(store_scores, stored.project_id, scores, key_name)
        results += zip(event_ids, reasons, strict=True)
    return schemas.IngestionResult(
        successes=[schemas.EventSuccess(id=event_id) for event_id, why in results if not why],
        errors=[schemas.EventError(id=event_id, message=why) for event_id, why in results if why],
    )


def submit_scores(
    session: Session, headers: Mapping[str, str], sent: list[Any], key_name: str | None
) -> schemas.ScoresResult:
    check_span_count(len(sent), "scores")
    project_id = current_project(session, headers).id
    reasons = [reason for reason in store_scores(session, project_id, sent, key_name) if reason]
    return schemas.ScoresResult(
        accepted=len(sent) - len(reasons),
        rejected=len(reasons),
        errors=[schemas.ScoreError(message=reason) for reason in reasons],
    )


def submit_score(
    session: Session, headers: Mapping[str, str], sent: dict[str, Any], key_name: str | None
) -> schemas.ScoreCreated:
    if errors := submit_scores(session, headers, [sent], key_name).errors:
        raise Invalid(errors[0].message)
    return schemas.ScoreCreated(id=jsontext.as_text(sent.get("id") or str(uuid.uuid4())))


def current_project(session: Session, headers: Mapping[str, str]) -> schemas.Project:
    project = find_project(session, named_project(headers) or DEFAULT_PROJECT)
    return schemas.Project(id=project.id, name=project.name)


def decline_media(offer: schemas.MediaOffer) -> schemas.MediaAnswer:
    """With no address to upload to, an SDK keeps its reference to the file and says nothing."""
    url_safe = offer.sha256_hash.replace("+", "-").replace("/", "_")
    return schemas.MediaAnswer(media_id=url_safe[:_MEDIA_ID_CHARACTERS])
