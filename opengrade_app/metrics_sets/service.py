"""Metrics sets. One that an experiment pins never changes: its successor is a new version."""

import uuid

from sqlalchemy import update
from sqlmodel import Session, col, select

from opengrade_app.db.families import lock_newest
from opengrade_app.db.locks import take_turn
from opengrade_app.db.references import is_referenced
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Conflict, NotFound
from opengrade_app.metrics_sets.entries import link_entries
from opengrade_app.metrics_sets.models import MetricsSet
from opengrade_app.metrics_sets.schemas import MetricsSetChange, MetricsSetCreate, MetricsSetView
from opengrade_app.schemas import Listing


def create_metrics_set(
    session: Session, project_id: uuid.UUID, new: MetricsSetCreate
) -> MetricsSetView:
    lock_sets(session, project_id)
    _check_free(session, project_id, new.name)
    entries = link_entries(session, project_id, new.entries)
    created = MetricsSet(
        project_id=project_id, name=new.name, description=new.description, entries=entries
    )
    session.add(created)
    return MetricsSetView.model_validate(created)


def get_metrics_set(
    session: Session, set_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> MetricsSetView:
    return MetricsSetView.model_validate(fetch(session, MetricsSet, set_id, project_id=project_id))


def hold_metrics_set(
    session: Session, set_id: uuid.UUID | str, *, project_id: uuid.UUID
) -> MetricsSetView:
    """A set that stays as it is until the commit, for whoever is about to pin it."""
    return MetricsSetView.model_validate(_locked(session, set_id, project_id))


def list_metrics_sets(
    session: Session, project_id: uuid.UUID, listing: Listing
) -> list[MetricsSetView]:
    """By name, highest version first."""
    query = select(MetricsSet).where(MetricsSet.project_id == project_id)
    if listing.name is not None:
        query = query.where(MetricsSet.name == listing.name)
    query = query.order_by(col(MetricsSet.name), col(MetricsSet.version).desc())
    rows = session.exec(query.offset(listing.offset).limit(listing.limit))
    return [MetricsSetView.model_validate(row) for row in rows]


def update_metrics_set(
    session: Session,
    set_id: uuid.UUID | str,
    change: MetricsSetChange,
    *,
    project_id: uuid.UUID | None = None,
) -> MetricsSetView:
    stored = _unpinned(session, set_id, project_id)
    _apply(session, stored, change)
    return MetricsSetView.model_validate(stored)


def add_version(
    session: Session,
    set_id: uuid.UUID | str,
    change: MetricsSetChange,
    *,
    project_id: uuid.UUID | None = None,
) -> MetricsSetView:
    """A changed copy, as the next version. The default set's successor becomes the default."""
    source = _locked(session, set_id, project_id)
    newest = lock_newest(session, MetricsSet, source.project_id, source.name) or source
    successor = MetricsSet(
        **source.model_dump(include={"project_id", "name", "description", "is_project_default"}),
        version=newest.version + 1,
        entries=[entry | {"id": str(uuid.uuid4())} for entry in source.entries],
    )
    _apply(session, successor, change)
    source.is_project_default = False
    session.flush()
    session.add(successor)
    return MetricsSetView.model_validate(successor)


def make_default(session: Session, set_id: uuid.UUID | str, *, project_id: uuid.UUID) -> None:
    """Experiments that name no set are scored with this one from now on."""
    chosen = _locked(session, set_id, project_id)
    others = update(MetricsSet).where(col(MetricsSet.project_id) == project_id)
    session.exec(others.values(is_project_default=False))
    chosen.is_project_default = True


def is_pinned(session: Session, set_id: uuid.UUID) -> bool:
    return is_referenced(session, "experiments", "metrics_set_id", set_id)


def delete_metrics_set(
    session: Session, set_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> None:
    stored = _unpinned(session, set_id, project_id)
    if stored.is_project_default:
        raise Conflict("The project's default set cannot be deleted. Change its entries instead.")
    session.delete(stored)


def delete_entry(
    session: Session,
    set_id: uuid.UUID | str,
    entry_id: str,
    *,
    project_id: uuid.UUID | None = None,
) -> None:
    stored = _locked(session, set_id, project_id)
    kept = [entry for entry in stored.entries if entry["id"] != entry_id.lower()]
    if len(kept) == len(stored.entries):
        raise NotFound(f"There is no entry with the id {entry_id} in this metrics set.")
    _check_unpinned(session, stored)
    stored.entries, stored.updated_at = kept, now()


def lock_sets(session: Session, project_id: uuid.UUID) -> None:
    """Sets are written seldom, so one lock guards all of a project's names and its default."""
    take_turn(session, "metrics sets", project_id)


def _locked(session: Session, set_id: uuid.UUID | str, project_id: uuid.UUID | None) -> MetricsSet:
    lock_sets(session, fetch(session, MetricsSet, set_id, project_id=project_id).project_id)
    return fetch(session, MetricsSet, set_id, lock=True)


def _unpinned(
    session: Session, set_id: uuid.UUID | str, project_id: uuid.UUID | None
) -> MetricsSet:
    stored = _locked(session, set_id, project_id)
    _check_unpinned(session, stored)
    return stored


def _check_unpinned(session: Session, stored: MetricsSet) -> None:
    if is_pinned(session, stored.id):
        raise Conflict(
            f"An experiment pins version {stored.version} of '{stored.name}', so it cannot "
            "change. Make a new version of the set."
        )


def _check_free(session: Session, project_id: uuid.UUID, name: str) -> None:
    if lock_newest(session, MetricsSet, project_id, name):
        raise Conflict(
            f"A metrics set named '{name}' exists. Add a version or choose another name."
        )


def _apply(session: Session, target: MetricsSet, change: MetricsSetChange) -> None:
    if change.name is not None and change.name != target.name:
        _check_free(session, target.project_id, change.name)
        target.name, target.version = change.name, 1
    if "description" in change.model_fields_set:
        target.description = change.description
    if change.entries is not None:
        target.entries = link_entries(session, target.project_id, change.entries, target.entries)
    target.updated_at = now()
