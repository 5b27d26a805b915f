"""Ties each entry of a set to the evaluator version that has its threshold and config."""

import uuid
from collections.abc import Sequence
from typing import Any

from sqlmodel import Session

from opengrade_app.errors import Invalid
from opengrade_app.evaluators.kinds import CLIENT_KIND, KINDS
from opengrade_app.evaluators.schemas import EvaluatorCreate, EvaluatorListing, EvaluatorView
from opengrade_app.evaluators.service import create_evaluator, get_evaluator, list_evaluators
from opengrade_app.metrics_sets.schemas import EntryInput, EntryView


def link_entries(
    session: Session,
    project_id: uuid.UUID,
    entries: Sequence[EntryInput],
    earlier: Sequence[dict[str, Any]] = (),
) -> list[dict[str, Any]]:
    """Entries to store. One of the same kind as an earlier one keeps its id and `is_default`."""
    known = {entry["kind"]: entry for entry in earlier}
    linked: dict[str, dict[str, Any]] = {}
    families: set[str] = set()
    for entry in entries:
        evaluator = _evaluator_for(session, project_id, entry)
        if entry.kind in linked or evaluator.name in families:
            raise Invalid(f"The set has two entries for '{entry.kind}'. Keep one.")
        families.add(evaluator.name)
        before = known.get(entry.kind, {})
        options = {k: v for k, v in evaluator.config.items() if k not in ("kind", "threshold")}
        linked[entry.kind] = EntryView(
            id=before.get("id") or uuid.uuid4(),
            kind=entry.kind,
            enabled=entry.enabled,
            threshold=evaluator.config.get("threshold"),
            config=options,
            evaluator_id=evaluator.id,
            is_default=before.get("is_default", False),
        ).model_dump(mode="json")
    return list(linked.values())


def _evaluator_for(session: Session, project_id: uuid.UUID, entry: EntryInput) -> EvaluatorView:
    name, config = entry.kind, {"kind": entry.kind}
    if base := _named_evaluator(session, project_id, entry):
        if base.config["kind"] == CLIENT_KIND:
            raise Invalid(
                f"'{base.name}' is scored by your own code, so the server cannot run it in a set."
            )
        name, config = base.name, base.config
    threshold = {} if entry.threshold is None else {"threshold": entry.threshold}
    wanted = EvaluatorCreate(name=name, config=config | (entry.config or {}) | threshold)
    return create_evaluator(session, project_id, wanted)


def _named_evaluator(
    session: Session, project_id: uuid.UUID, entry: EntryInput
) -> EvaluatorView | None:
    if entry.evaluator_id:
        return get_evaluator(session, entry.evaluator_id, project_id=project_id)
    if entry.kind in KINDS:
        return None
    newest = list_evaluators(session, project_id, EvaluatorListing(name=entry.kind, limit=1))
    return newest[0] if newest else None
