"""Reading the record of model calls."""

import uuid
from datetime import datetime
from typing import Any

from pydantic import Field
from sqlmodel import Session, col, select

from opengrade_app import limits
from opengrade_app.db.bulk import columns_of
from opengrade_app.db.tables import fetch
from opengrade_app.llm.exchange import Status
from opengrade_app.llm.models import Judgment
from opengrade_app.schemas import Input, View
from opengrade_app.traces.record import canonical_id


class JudgmentFilter(Input):
    evaluator_id: uuid.UUID | None = None
    run_id: uuid.UUID | None = None
    trace_id: str | None = None
    interaction_id: uuid.UUID | None = None
    status: Status | None = None
    limit: int = Field(default=50, ge=1, le=limits.PAGE_ROWS)
    offset: int = Field(default=0, ge=0, le=2**31)


class JudgmentSummary(View):
    id: uuid.UUID
    created_at: datetime
    project_id: uuid.UUID
    purpose: str
    evaluator_id: uuid.UUID | None
    run_id: uuid.UUID | None
    dataset_item_id: uuid.UUID | None
    repeat: int | None
    trace_id: str | None
    span_id: str | None
    interaction_id: uuid.UUID | None
    repair_of: uuid.UUID | None = Field(description="The unreadable reply that this call repairs")
    cached_from: uuid.UUID | None = Field(description="The call that this is a free copy of")
    provider: str
    model: str = Field(description="As asked for")
    model_version: str | None = Field(description="As the provider names the model that answered")
    status: Status
    error: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None = Field(description="Null when unpriced")
    latency_ms: float | None = Field(description="Of the last attempt")
    attempts: int


class JudgmentView(JudgmentSummary):
    request: dict[str, Any] | None = Field(description="The body that was sent")
    reply: str | None = Field(description="What the model wrote, untouched")
    result: Any = Field(description="What was read from it")


class JudgmentPage(View):
    items: list[JudgmentSummary]
    next_offset: int | None


def get_judgment(
    session: Session, judgment_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> JudgmentView:
    return JudgmentView.model_validate(fetch(session, Judgment, judgment_id, project_id=project_id))


def list_judgments(session: Session, project_id: uuid.UUID, wanted: JudgmentFilter) -> JudgmentPage:
    """Newest first."""
    equal = wanted.model_dump(exclude_none=True, exclude={"limit", "offset"})
    if wanted.trace_id:
        equal["trace_id"] = canonical_id(wanted.trace_id)
    columns = [each for each in columns_of(Judgment) if each.key in JudgmentSummary.model_fields]
    query = select(*columns).filter_by(project_id=project_id, **equal)
    query = query.order_by(col(Judgment.created_at).desc(), col(Judgment.id))
    rows = session.execute(query.offset(wanted.offset).limit(wanted.limit + 1)).all()
    return JudgmentPage(
        items=[JudgmentSummary.model_validate(row) for row in rows[: wanted.limit]],
        next_offset=wanted.offset + wanted.limit if len(rows) > wanted.limit else None,
    )
