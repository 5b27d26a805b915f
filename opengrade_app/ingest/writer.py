"""Decodes a group of requests and commits them together. It runs in an ingest process."""

import logging
import uuid
from dataclasses import dataclass

import psycopg
import pydantic_core
from psycopg.types.json import set_json_dumps, set_json_loads

from opengrade_app import jsontext, limits
from opengrade_app.db.connections import connect
from opengrade_app.errors import Busy, Invalid, OpenGradeError
from opengrade_app.ingest import otlp_json, otlp_protobuf
from opengrade_app.ingest.mapping import to_records
from opengrade_app.ingest.messages import Export, Outcome, ProjectName, Stored, UnknownProjects
from opengrade_app.ingest.statements import Connection, hold_projects
from opengrade_app.ingest.store import write_spans
from opengrade_app.ingest.wire import check_repeated_bytes
from opengrade_app.traces.record import SpanRecord

_log = logging.getLogger(__name__)
_PROJECT_ATTRIBUTE = "openinference.project.name"
_DEFAULT_PROJECT = "default"
_DATABASE_IS_AWAY = (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction)
_TRACE_IS_FULL = f"A trace can hold {limits.SPANS_PER_TRACE:,} spans. Start a new trace."
_REMEMBERED_PROJECTS = 10_000


@dataclass
class _Request:
    spans: dict[ProjectName, list[SpanRecord]]
    rejections: list[str]


class Writer:
    def __init__(self) -> None:
        self._connection: Connection | None = None
        # Only hints: each transaction checks that the projects it writes to still exist.
        self._project_ids: dict[ProjectName, uuid.UUID] = {}

    def write(self, exports: list[Export]) -> list[Outcome]:
        if len(self._project_ids) > _REMEMBERED_PROJECTS:
            self._project_ids.clear()
        for export in exports:
            self._project_ids.update(export.project_ids)
        decoded = [_decode(export) for export in exports]
        outcomes = iter(self._store([one for one in decoded if isinstance(one, _Request)]))
        return [next(outcomes) if isinstance(one, _Request) else one for one in decoded]

    def _store(self, requests: list[_Request]) -> list[Outcome]:
        if not requests:
            return []
        had_connection = self._connection is not None
        try:
            connection = self._connection = self._connection or _connect()
            with connection.transaction():
                return self._transact(connection, requests)
        except _DATABASE_IS_AWAY as error:
            was_cut = self._connection is not None and self._connection.broken
            self._disconnect()
            if had_connection and was_cut:
                # The database may have restarted since the last request, and be back already.
                return self._store(requests)
            _log.warning("Spans could not be stored: %s", str(error).partition("\n")[0])
            busy = Busy("The database is busy or out of reach. Send the spans again in a moment.")
            return [busy] * len(requests)
        except Exception as error:
            if len(requests) > 1:
                # One request's fault must not cost the others their spans.
                return [outcome for request in requests for outcome in self._store([request])]
            return [_our_fault(error)]

    def _transact(self, connection: Connection, requests: list[_Request]) -> list[Outcome]:
        named = {name for request in requests for name in request.spans}
        hinted = {name: self._project_ids[name] for name in named & self._project_ids.keys()}
        existing = hold_projects(connection, hinted.values())
        ids = {name: project_id for name, project_id in hinted.items() if project_id in existing}
        by_project: dict[uuid.UUID, list[SpanRecord]] = {}
        for request in requests:
            if request.spans.keys() <= ids.keys():
                for name, spans in request.spans.items():
                    by_project.setdefault(ids[name], []).extend(spans)
        # Sorted, as the traces in each are, so that every writer takes its locks in one order.
        refused = {
            project_id: write_spans(connection, project_id, spans)
            for project_id, spans in sorted(by_project.items())
        }
        return [_outcome(request, ids, refused) for request in requests]

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def _decode(export: Export) -> _Request | OpenGradeError:
    try:
        return _sort_into_projects(export)
    except OpenGradeError as error:
        return error
    except Exception as error:
        return _our_fault(error)


def _sort_into_projects(export: Export) -> _Request:
    request = _Request({export.project: []} if export.project else {}, [])
    scopes = (otlp_json if export.is_json else otlp_protobuf).decode(export.body)
    check_repeated_bytes(scopes)
    for scope in scopes:
        records, reasons = to_records(scope)
        request.rejections += reasons
        if records:
            named = jsontext.as_text(scope.resource.get(_PROJECT_ATTRIBUTE)).strip()
            own = ProjectName(named[: limits.NAME_CHARACTERS] or _DEFAULT_PROJECT)
            request.spans.setdefault(export.project or own, []).extend(records)
    if len(request.spans) > limits.PROJECTS_PER_REQUEST:
        raise Invalid(
            f"A request can name {limits.PROJECTS_PER_REQUEST} projects. "
            f"Check what sets `{_PROJECT_ATTRIBUTE}`."
        )
    return request


def _outcome(
    request: _Request,
    ids: dict[ProjectName, uuid.UUID],
    refused: dict[uuid.UUID, set[tuple[str, str]]],
) -> Outcome:
    if not request.spans.keys() <= ids.keys():
        return UnknownProjects(list(request.spans))
    reasons = request.rejections + [
        _TRACE_IS_FULL
        for name, spans in request.spans.items()
        if (keys := refused[ids[name]])
        for span in spans
        if (span.trace_id, span.span_id) in keys
    ]
    return Stored(len(reasons), reasons[0] if reasons else "")


def _connect() -> Connection:
    connection = connect()
    connection.autocommit = True
    # An exporter waits ten seconds in all. A plan cached while a table was small must not scan it.
    connection.execute("SET lock_timeout = '5s'; SET enable_seqscan = off")
    set_json_dumps(jsontext.dumps, connection)
    set_json_loads(pydantic_core.from_json, connection)
    return connection


def _our_fault(error: Exception) -> OpenGradeError:
    # The database's details can quote a user's conversation, so only the first line is logged.
    summary = RuntimeError(f"{type(error).__name__}: {str(error).partition(chr(10))[0]}")
    _log.error("Spans were not stored.", exc_info=summary.with_traceback(error.__traceback__))
    return OpenGradeError("The spans could not be stored. The server's log says why.")
