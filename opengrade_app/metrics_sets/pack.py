"""The pack: a project's default metrics set, seeded for retrieval applications."""

import uuid
from typing import Any

from sqlmodel import Session, col, select

from opengrade_app.db.families import lock_newest
from opengrade_app.errors import Conflict, NotFound
from opengrade_app.evaluators.kinds import KINDS
from opengrade_app.metrics_sets.entries import link_entries
from opengrade_app.metrics_sets.models import MetricsSet
from opengrade_app.metrics_sets.schemas import (
    EntryInput,
    MetricsSetChange,
    MetricsSetView,
    PackChange,
)
from opengrade_app.metrics_sets.service import lock_sets, update_metrics_set

PACK_NAME = "Default"
SEED_KINDS = (
    *("hit_at_k", "recall_at_k", "mrr", "context_precision"),
    *("must_contain", "groundedness", "correctness", "latency"),
)


def get_pack(session: Session, project_id: uuid.UUID) -> MetricsSetView:
    pack = _default_set(session, project_id)
    if pack is None:
        raise NotFound("This project has no metrics pack yet. POST to metrics-pack/ensure.")
    return MetricsSetView.model_validate(pack)


def ensure_pack(session: Session, project_id: uuid.UUID) -> MetricsSetView:
    """The default set, seeded on first use and left as its owners have edited it after that."""
    lock_sets(session, project_id)
    pack = _default_set(session, project_id)
    if pack is None:
        namesake = lock_newest(session, MetricsSet, project_id, PACK_NAME)
        pack = MetricsSet(
            project_id=project_id,
            name=PACK_NAME,
            version=namesake.version + 1 if namesake else 1,
            description="Retrieval, answer and latency checks for a RAG application.",
            is_project_default=True,
            entries=[
                entry | {"is_default": True}
                for kind in SEED_KINDS
                if kind in KINDS
                for entry in _seed(session, project_id, kind)
            ],
        )
        session.add(pack)
        session.flush()
    return MetricsSetView.model_validate(pack)


def replace_pack(session: Session, project_id: uuid.UUID, change: PackChange) -> MetricsSetView:
    pack = ensure_pack(session, project_id)
    return update_metrics_set(session, pack.id, MetricsSetChange(entries=change.entries))


def _seed(session: Session, project_id: uuid.UUID, kind: str) -> list[dict[str, Any]]:
    try:
        return link_entries(session, project_id, [EntryInput(kind=kind)])
    except Conflict:
        # The project scores a metric of this name with its own code.
        return []


def _default_set(session: Session, project_id: uuid.UUID) -> MetricsSet | None:
    query = select(MetricsSet).where(
        MetricsSet.project_id == project_id, col(MetricsSet.is_project_default)
    )
    return session.exec(query).first()
