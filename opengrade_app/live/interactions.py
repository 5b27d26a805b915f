"""Logging an interaction, and what can be done with one."""

import uuid
from typing import Any

from sqlalchemy import func
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col, select

from opengrade_app import jsontext, limits
from opengrade_app.datasets.editing import add_items
from opengrade_app.datasets.models import Dataset
from opengrade_app.datasets.schemas import ItemCreate, ItemView
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Invalid
from opengrade_app.judges.base import is_blank
from opengrade_app.live.listing import with_scores
from opengrade_app.live.models import LiveInteraction
from opengrade_app.live.reasons import interaction_reasons
from opengrade_app.live.samples import interaction_sample
from opengrade_app.live.schemas import (
    InteractionCreate,
    InteractionDetail,
    JudgeStatus,
    Promotion,
    Receipt,
)
from opengrade_app.masking.masker import Masker
from opengrade_app.masking.service import project_masker
from opengrade_app.metrics_sets.service import get_metrics_set
from opengrade_app.traces.record import canonical_id


def log_interaction(session: Session, project_id: uuid.UUID, new: InteractionCreate) -> Receipt:
    """Store it for a worker to score. With a known `external_id`, the first one stays as it is."""
    if new.metrics_set_id:
        get_metrics_set(session, new.metrics_set_id, project_id=project_id)
    row = {
        "id": uuid.uuid4(),
        "created_at": now(),
        "project_id": project_id,
        "metrics_set_id": new.metrics_set_id,
        "judge_status": JudgeStatus.PENDING,
        "fresh": False,
        **_content(new, project_masker(session, project_id)),
    }
    if session.connection().execute(_INSERT, row).first():
        return Receipt.model_validate(row)
    first = select(LiveInteraction).filter_by(project_id=project_id, external_id=row["external_id"])
    # A key that can only send must not read what another sent, so the text is this request's.
    known = session.exec(first).one().model_dump(include={"id", "created_at", "judge_status"})
    return Receipt.model_validate(row | known)


def get_interaction(
    session: Session, interaction_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> InteractionDetail:
    interaction = fetch(session, LiveInteraction, interaction_id, project_id=project_id)
    [view] = with_scores(session, interaction.project_id, [interaction])
    unscored = interaction_reasons(session, interaction, view.scores)
    return InteractionDetail(**dict(view), unscored=unscored)


def rescore(
    session: Session, interaction_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> InteractionDetail:
    """Ask today's evaluators afresh. The scores stay until new ones replace them."""
    interaction = fetch(session, LiveInteraction, interaction_id, project_id=project_id, lock=True)
    # A second click on a rescore that is under way would only pay twice.
    if not interaction.fresh:
        interaction.judge_status, interaction.judge_error = JudgeStatus.PENDING, None
        interaction.fresh, interaction.claim = True, None
        interaction.due_at = session.exec(select(func.now())).one()
    return get_interaction(session, interaction.id)


def promote(
    session: Session,
    interaction_id: uuid.UUID | str,
    promotion: Promotion,
    *,
    project_id: uuid.UUID | None = None,
) -> ItemView:
    """Make a test case of the question. Nothing that production said or found becomes gold."""
    interaction = fetch(session, LiveInteraction, interaction_id, project_id=project_id)
    dataset = fetch(session, Dataset, promotion.dataset_id, project_id=interaction.project_id)
    if is_blank(promotion.expected_output):
        raise Invalid("Write the expected output. Production's answer is never taken for it.")
    if dataset.task_type == "rag_qa" and not promotion.expected_doc_ids:
        raise Invalid("A rag_qa dataset needs expected_doc_ids: the documents with the answer.")
    documents = interaction_sample(interaction).documents or ()
    metadata: dict[str, Any] = {
        "source_interaction_id": str(interaction.id),
        "retrieved_doc_ids_at_promotion": [each.id for each in documents if each.id],
    }
    if promotion.expected_doc_ids:
        metadata["expected_doc_ids"] = promotion.expected_doc_ids
    item = ItemCreate(
        input=interaction.question,
        expected_output=promotion.expected_output,
        metadata=metadata,
        source_trace_id=interaction.source_trace_id,
    )
    return add_items(session, dataset.id, [item]).items[0]


def _content(new: InteractionCreate, masker: Masker | None) -> dict[str, Any]:
    content = {
        "question": new.question,
        "answer": new.answer,
        "documents": new.documents,
        "meta": new.metadata,
    }
    external_id, trace_id = new.external_id, (new.metadata or {}).get("source_trace_id")
    if masker:
        content = {name: masker.value(value) for name, value in content.items()}
        # Different ids must stay different, and a pattern of digits must not spoil a trace's.
        external_id, trace_id = masker.identity(external_id), masker.figure(trace_id)
    return content | {"external_id": external_id, "source_trace_id": _trace_id(trace_id)}


def _trace_id(given: Any) -> str | None:
    text = jsontext.as_text(given).strip()
    return canonical_id(text) if 0 < len(text) <= limits.NAME_CHARACTERS else None


_INSERT = (
    insert(LiveInteraction)
    .values(due_at=func.now())
    .on_conflict_do_nothing(
        index_elements=["project_id", "external_id"],
        index_where=col(LiveInteraction.external_id).is_not(None),
    )
    .returning(col(LiveInteraction.id))
)
