"""Creating, finding and listing projects."""

import re
import unicodedata
import uuid

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col, select

from opengrade_app import limits
from opengrade_app.db.tables import parse_id
from opengrade_app.errors import Conflict, Invalid, NotFound
from opengrade_app.projects.models import Project
from opengrade_app.projects.schemas import ProjectCreate, ProjectListing, ProjectView


def slugify(text: str) -> str:
    """Lower-case words of any script, joined by hyphens."""
    lowered = unicodedata.normalize("NFKC", text).lower()
    kept = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in lowered)
    return re.sub(" +", "-", kept.strip())[: limits.NAME_CHARACTERS].rstrip("-")


def create_project(session: Session, new: ProjectCreate) -> ProjectView:
    slug = _slug_for(new.slug or new.name)
    if new.slug and slug != new.slug:
        raise Invalid(f"A slug is lower-case letters, digits, '-' and '_'. Try '{slug}'.")
    project = _insert(session, name=new.name, slug=slug)
    if project is None:
        raise Conflict(f"A project with the slug '{slug}' exists. Choose another name or slug.")
    return ProjectView.model_validate(project)


def ensure_project(session: Session, name: str) -> ProjectView:
    """The project that this name or slug leads to, created on first use."""
    slug = _slug_for(name)
    project = (
        _by_slug(session, slug)
        or _insert(session, name=name.strip()[: limits.NAME_CHARACTERS], slug=slug)
        # Someone else created it between the two statements above.
        or _by_slug(session, slug)
    )
    return ProjectView.model_validate(project)


def get_project(session: Session, id_or_slug: uuid.UUID | str) -> ProjectView:
    key = parse_id(id_or_slug)
    project = (key and session.get(Project, key)) or _by_slug(session, str(id_or_slug).lower())
    if project is None:
        raise NotFound(f"There is no project with the id or slug '{id_or_slug}'.")
    return ProjectView.model_validate(project)


def list_projects(session: Session, listing: ProjectListing) -> list[ProjectView]:
    query = select(Project).order_by(col(Project.created_at), col(Project.id))
    if listing.slug is not None:
        query = query.where(Project.slug == listing.slug)
    if listing.name is not None:
        query = query.where(Project.name == listing.name)
    rows = session.exec(query.offset(listing.offset).limit(listing.limit))
    return [ProjectView.model_validate(row) for row in rows]


def _slug_for(text: str) -> str:
    slug = slugify(text)
    if not slug:
        raise Invalid("A project's name or slug needs at least one letter or digit.")
    return slug


def _by_slug(session: Session, slug: str) -> Project | None:
    return session.exec(select(Project).where(Project.slug == slug)).first()


def _insert(session: Session, *, name: str, slug: str) -> Project | None:
    row = Project(name=name, slug=slug).model_dump()
    return session.scalar(insert(Project).values(row).on_conflict_do_nothing().returning(Project))
