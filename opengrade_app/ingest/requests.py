"""Decodes a request of any kind, and sorts what it holds by project."""

from dataclasses import dataclass, field

from opengrade_app import jsontext, limits
from opengrade_app.errors import TooLarge
from opengrade_app.ingest import logs, otlp_json, otlp_protobuf
from opengrade_app.ingest.langfuse.events import Batch, read_batch
from opengrade_app.ingest.messages import DEFAULT_PROJECT, Export, ProjectName, Signal
from opengrade_app.ingest.otlp_spans import to_drafts
from opengrade_app.ingest.parcel import Parcel
from opengrade_app.ingest.wire import RawLog, check_repeated_bytes
from opengrade_app.traces.payload import Attributes

_PROJECT_ATTRIBUTE = "openinference.project.name"


@dataclass
class Request:
    parcels: dict[ProjectName, Parcel]
    rejections: list[str] = field(default_factory=list)
    batch: Batch | None = None


def decode(export: Export) -> Request:
    if export.signal is Signal.LANGFUSE:
        batch = read_batch(export.body)
        parcel = Parcel(changes=[change for _, change in batch.changes])
        return Request({export.project or DEFAULT_PROJECT: parcel}, batch=batch)
    request = Request({export.project: Parcel()} if export.project else {})
    (_add_logs if export.signal is Signal.LOGS else _add_spans)(request, export)
    if len(request.parcels) > limits.PROJECTS_PER_REQUEST:
        raise TooLarge(
            f"A request can name {limits.PROJECTS_PER_REQUEST} projects. "
            f"Check what sets `{_PROJECT_ATTRIBUTE}`."
        )
    return request


def _add_spans(request: Request, export: Export) -> None:
    scopes = (otlp_json if export.is_json else otlp_protobuf).decode(export.body)
    check_repeated_bytes(scopes)
    for scope in scopes:
        drafts, reasons = to_drafts(scope)
        request.rejections += reasons
        if drafts:
            request.parcels.setdefault(_project(export, scope.resource), Parcel()).spans += drafts


def _add_logs(request: Request, export: Export) -> None:
    by_project: dict[ProjectName, list[RawLog]] = {}
    decoder = otlp_json if export.is_json else otlp_protobuf
    for resource, records in decoder.decode_logs(export.body):
        by_project.setdefault(_project(export, resource), []).extend(records)
    for project, records in by_project.items():
        kept, reasons = logs.by_span(records)
        request.rejections += reasons
        if kept:
            request.parcels[project] = Parcel(logs=kept)


def _project(export: Export, resource: Attributes) -> ProjectName:
    if export.project:
        return export.project
    named = jsontext.as_text(resource.get(_PROJECT_ATTRIBUTE)).strip()
    return ProjectName(named[: limits.NAME_CHARACTERS]) if named else DEFAULT_PROJECT
