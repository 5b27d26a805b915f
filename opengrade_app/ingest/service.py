"""Takes in a request, from its first byte to the commit."""

import base64
import binascii
import functools
import uuid
from collections.abc import AsyncIterator, Mapping

from sqlmodel import Session

from opengrade_app import jsontext
from opengrade_app.db.engine import call
from opengrade_app.errors import Busy, Invalid, OpenGradeError
from opengrade_app.experiments.binding import bind_traces
from opengrade_app.ingest.intake import Intake
from opengrade_app.ingest.messages import (
    Export,
    ProjectName,
    Signal,
    Stored,
    StoredBatch,
    UnknownProjects,
)
from opengrade_app.ingest.pool import Pool
from opengrade_app.projects.schemas import ProjectView
from opengrade_app.projects.service import ensure_project, get_project
from opengrade_app.settings import settings

_intake = Intake()


async def export(
    chunks: AsyncIterator[bytes], headers: Mapping[str, str], signal: Signal, *, is_json: bool
) -> Stored:
    """Take in an OTLP request."""
    stored = await take_in(chunks, headers, signal, is_json=is_json)
    assert isinstance(stored, Stored)
    return stored


async def take_in(
    chunks: AsyncIterator[bytes], headers: Mapping[str, str], signal: Signal, *, is_json: bool
) -> Stored | StoredBatch:
    """Return once it is committed. The headers' names are in lower case."""
    project = named_project(headers)
    encoding = headers.get("content-encoding", "").strip().lower()
    async with _intake.receive(chunks, encoding) as body:
        request = Export(signal=signal, body=body, is_json=is_json, project=project)
        outcome = await _pool().submit(request)
        if isinstance(outcome, UnknownProjects):
            request.project_ids = await call(_find_projects, outcome.names)
            outcome = await _pool().submit(request)
    if isinstance(outcome, UnknownProjects):
        raise Busy("The project was deleted just now. Send the spans again.")
    if isinstance(outcome, OpenGradeError):
        raise outcome
    for (project_id, experiment_id), trace_ids in outcome.to_bind.items():
        problems = await call(bind_traces, project_id, experiment_id, trace_ids)
        if problems and isinstance(outcome, Stored):
            outcome = outcome._replace(reason=outcome.reason or problems[0])
    return outcome


def find_project(session: Session, name: ProjectName) -> ProjectView:
    return (get_project if name.is_id else ensure_project)(session, name.text)


@functools.cache
def _pool() -> Pool:
    return Pool(settings().ingest_processes)


def named_project(headers: Mapping[str, str]) -> ProjectName | None:
    project_id, slug = headers.get("x-project-id"), headers.get("x-project-slug")
    if project_id and slug:
        raise Invalid("Send X-Project-Id or X-Project-Slug, not both.")
    if header := project_id or slug:
        # The web framework reads a header's bytes as Latin-1.
        text = header.encode("latin-1").decode(errors="replace")
        return ProjectName(text, is_id=bool(project_id))
    public_key = _basic_user(headers.get("authorization", ""))
    return ProjectName(public_key) if public_key else None


def _basic_user(authorization: str) -> str:
    """Langfuse's clients send their public key as the user name."""
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() != "basic":
        return ""
    try:
        user, colon, _ = base64.b64decode(credentials).decode().partition(":")
    except (binascii.Error, ValueError):
        raise Invalid("The Authorization header is not valid Basic authentication.") from None
    # Without a colon this may be a secret, which must not become a project's name.
    return jsontext.storable(user) if colon else ""


def _find_projects(session: Session, names: list[ProjectName]) -> dict[ProjectName, uuid.UUID]:
    return {name: find_project(session, name).id for name in sorted(names)}
