"""Decodes a group of requests and commits them together. It runs in an ingest process."""

import logging
import uuid

import psycopg

from opengrade_app import limits
from opengrade_app.db.connections import connect
from opengrade_app.errors import Busy, OpenGradeError
from opengrade_app.ingest.draft import SpanKey
from opengrade_app.ingest.holding import hold_projects
from opengrade_app.ingest.langfuse.events import Batch
from opengrade_app.ingest.messages import (
    Export,
    Outcome,
    ProjectName,
    Stored,
    StoredBatch,
    ToBind,
    UnknownProjects,
)
from opengrade_app.ingest.parcel import Parcel, write_parcel
from opengrade_app.ingest.requests import Request, decode
from opengrade_app.ingest.statements import Connection, experiments_reading

_log = logging.getLogger(__name__)
_DATABASE_IS_AWAY = (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction)
_TRACE_IS_FULL = f"A trace can hold {limits.SPANS_PER_TRACE:,} spans. Start a new trace."
_REMEMBERED_PROJECTS = 10_000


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
        outcomes = iter(self._store([one for one in decoded if isinstance(one, Request)]))
        return [next(outcomes) if isinstance(one, Request) else one for one in decoded]

    def _store(self, requests: list[Request]) -> list[Outcome]:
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
            return [error if isinstance(error, OpenGradeError) else _our_fault(error)]

    def _transact(self, connection: Connection, requests: list[Request]) -> list[Outcome]:
        hints = self._project_ids
        hinted = {name: hints[name] for one in requests for name in one.parcels if name in hints}
        with_logs = {
            hinted[name]
            for request in requests
            for name, parcel in request.parcels.items()
            if parcel.logs and name in hinted
        }
        held = hold_projects(connection, hinted.values(), alone=with_logs)
        ids = {name: project_id for name, project_id in hinted.items() if project_id in held}
        by_project: dict[uuid.UUID, Parcel] = {}
        for request in requests:
            if request.parcels.keys() <= ids.keys():
                for name, parcel in request.parcels.items():
                    by_project.setdefault(ids[name], Parcel()).add(parcel)
        # Sorted, as the traces in each are, so that every writer takes its locks in one order.
        refused = {
            project_id: write_parcel(connection, project_id, held[project_id], parcel)
            for project_id, parcel in sorted(by_project.items())
        }
        readers = {
            project_id: experiments_reading(connection, project_id, parcel.trace_ids)
            for project_id, parcel in by_project.items()
        }
        return [_outcome(request, ids, refused, readers) for request in requests]

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def _decode(export: Export) -> Request | OpenGradeError:
    try:
        return decode(export)
    except OpenGradeError as error:
        return error
    except Exception as error:
        return _our_fault(error)


def _outcome(
    request: Request,
    ids: dict[ProjectName, uuid.UUID],
    refused: dict[uuid.UUID, set[SpanKey]],
    readers: dict[uuid.UUID, dict[str, set[uuid.UUID]]],
) -> Outcome:
    if not request.parcels.keys() <= ids.keys():
        return UnknownProjects(list(request.parcels))
    to_bind: ToBind = {}
    for name, parcel in request.parcels.items():
        for trace_id in parcel.trace_ids & readers[ids[name]].keys():
            for experiment_id in readers[ids[name]][trace_id]:
                to_bind.setdefault((ids[name], experiment_id), set()).add(trace_id)
    if request.batch:
        (project_id,) = (ids[name] for name in request.parcels)
        return _stored_batch(project_id, request.batch, refused[project_id], to_bind)
    reasons = request.rejections + [
        _TRACE_IS_FULL
        for name, parcel in request.parcels.items()
        if (keys := refused[ids[name]])
        for span in parcel.spans
        if (span.trace_id, span.span_id) in keys
    ]
    return Stored(len(reasons), reasons[0] if reasons else "", to_bind)


def _stored_batch(
    project_id: uuid.UUID, batch: Batch, refused: set[SpanKey], to_bind: ToBind
) -> StoredBatch:
    results: list[tuple[str, str | None]] = [
        (event_id, _TRACE_IS_FULL if (change.trace_id, change.span_id) in refused else None)
        for event_id, change in batch.changes
    ]
    results += [(event_id, None) for event_id in batch.dropped]
    return StoredBatch(project_id, [*results, *batch.errors], batch.scores, to_bind)


def _connect() -> Connection:
    connection = connect()
    connection.autocommit = True
    # An exporter waits ten seconds in all. A plan cached while a table was small must not scan it.
    connection.execute("SET lock_timeout = '5s'; SET enable_seqscan = off")
    return connection


def _our_fault(error: Exception) -> OpenGradeError:
    # The database's details can quote a user's conversation, so only the first line is logged.
    summary = RuntimeError(f"{type(error).__name__}: {str(error).partition(chr(10))[0]}")
    _log.error("Spans were not stored.", exc_info=summary.with_traceback(error.__traceback__))
    return OpenGradeError("The spans could not be stored. The server's log says why.")
