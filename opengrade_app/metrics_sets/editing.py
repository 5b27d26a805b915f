"""Editing a set without knowing whether it is pinned, and naming evaluators as people do."""

import uuid
from collections.abc import Sequence

from sqlmodel import Session

from opengrade_app.evaluators.schemas import EvaluatorCreate, EvaluatorListing, EvaluatorView
from opengrade_app.evaluators.service import create_evaluator, list_evaluators
from opengrade_app.metrics_sets.schemas import EntryInput, MetricsSetChange, MetricsSetView
from opengrade_app.metrics_sets.service import (
    add_version,
    hold_metrics_set,
    is_pinned,
    update_metrics_set,
)


def save_entries(
    session: Session,
    set_id: uuid.UUID | str,
    entries: Sequence[EntryInput],
    *,
    project_id: uuid.UUID,
    added: str | None = None,
    as_new_version: bool = False,
) -> MetricsSetView:
    """To this version, or to the next if an experiment pins it. `added` is a name or a kind."""
    held = hold_metrics_set(session, set_id, project_id=project_id)
    if added:
        entries = [
            *entries,
            EntryInput(kind=added, evaluator_id=_named(session, project_id, added).id),
        ]
    save = add_version if as_new_version or is_pinned(session, held.id) else update_metrics_set
    return save(session, held.id, MetricsSetChange(entries=list(entries)))


def add_new_evaluator(
    session: Session, set_id: uuid.UUID | str, new: EvaluatorCreate, *, project_id: uuid.UUID
) -> MetricsSetView:
    held = hold_metrics_set(session, set_id, project_id=project_id)
    created = create_evaluator(session, project_id, new)
    entries = [EntryInput(**entry.model_dump()) for entry in held.entries]
    entries.append(EntryInput(kind=created.name, evaluator_id=created.id))
    return save_entries(session, held.id, entries, project_id=project_id)


def choose_evaluators(
    session: Session, project_id: uuid.UUID, set_id: uuid.UUID | None, names: Sequence[str]
) -> list[uuid.UUID]:
    """A set's enabled evaluators and the named ones. Where both have a name, the set's counts."""
    entries = hold_metrics_set(session, set_id, project_id=project_id).entries if set_id else []
    chosen = {entry.kind: entry.evaluator_id for entry in entries if entry.enabled}
    chosen |= {name: _named(session, project_id, name).id for name in names if name not in chosen}
    return list(chosen.values())


def _named(session: Session, project_id: uuid.UUID, name: str) -> EvaluatorView:
    """The newest evaluator of that name, or else that built-in kind with its defaults."""
    if newest := list_evaluators(session, project_id, EvaluatorListing(name=name, limit=1)):
        return newest[0]
    return create_evaluator(session, project_id, EvaluatorCreate(name=name, config={"kind": name}))
