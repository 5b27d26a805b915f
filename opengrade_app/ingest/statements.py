"""The SQL of the write path, on a plain psycopg connection."""

import dataclasses
import uuid
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import orjson
import psycopg

from opengrade_app.ingest.draft import SpanKey
from opengrade_app.settings import settings
from opengrade_app.traces.record import COLUMNS, LIGHT_COLUMNS, SpanRecord
from opengrade_app.traces.rollup import RolledUp, TraceRecord

Connection = psycopg.Connection[Any]
span_row = attrgetter(*COLUMNS)

# Binary COPY has to be told each column's type. Those not named here are text.
_TYPES = {
    "project_id": "uuid",
    "start_time": "timestamptz",
    "end_time": "timestamptz",
    "input_rank": "int2",
    "output_rank": "int2",
    "may_be_root": "bool",
    "cost_is_estimate": "bool",
    "prompt_tokens": "int8",
    "completion_tokens": "int8",
    "total_tokens": "int8",
    "cost_usd": "float8",
    "tags": "varchar[]",
    "metadata": "json",
    "experiment_id": "uuid",
    "dataset_item_id": "uuid",
    "repeat": "int8",
    "payload": "bytea",
}
_COPIED = ("project_id", *COLUMNS)
_COPY_SPANS = f"COPY spans ({', '.join(_COPIED)}) FROM STDIN (FORMAT BINARY)"

_TRACE_COLUMNS = [field.name for field in dataclasses.fields(TraceRecord)]
_UPSERT_TRACES = f"""
    INSERT INTO traces ({", ".join(_TRACE_COLUMNS)}, updated_at)
    SELECT {", ".join(_TRACE_COLUMNS)}, clock_timestamp()
    FROM json_populate_recordset(NULL::traces, %s::json) ORDER BY trace_id
    ON CONFLICT (project_id, trace_id) DO UPDATE
    SET {", ".join(f"{name} = excluded.{name}" for name in [*_TRACE_COLUMNS[2:], "updated_at"])}
"""
_UPSERT_WORDS = """
    INSERT INTO trace_texts (project_id, trace_id, start_time, words)
    SELECT %s, trace_id, start_time, array_to_tsvector(string_to_array(words COLLATE "C", ' '))
    FROM unnest(%b::text[], %b::timestamptz[], %b::text[]) AS given (trace_id, start_time, words)
    ON CONFLICT (project_id, trace_id) DO UPDATE
    SET start_time = excluded.start_time, words = excluded.words
    WHERE (trace_texts.start_time, trace_texts.words) <> (excluded.start_time, excluded.words)
"""
_NOTE_ARRIVAL = """
    INSERT INTO trace_arrivals (id, project_id, trace_ids, for_judges, created_at, due_at)
    VALUES (gen_random_uuid(), %s, %b::text[], false, clock_timestamp(),
            clock_timestamp() + make_interval(secs => %s))
"""
# OFFSET 0 keeps these one index look-up for each key. Statistics lag behind a burst of spans, and
# would have the planner read a whole project that it takes to be empty.
_SELECT_SPANS = f"""
    SELECT span.* FROM unnest(%(traces)b::text[]) AS wanted (id), LATERAL (
        SELECT {", ".join(LIGHT_COLUMNS)} FROM spans
        WHERE project_id = %(project)s AND trace_id = wanted.id OFFSET 0
    ) AS span
"""
_SELECT_NAMED = """
    SELECT span.* FROM unnest(%(traces)b::text[], %(spans)b::text[])
    WITH ORDINALITY AS wanted (trace, span, position), LATERAL (
        SELECT {columns} FROM spans
        WHERE project_id = %(project)s AND trace_id = wanted.trace AND span_id = wanted.span
        OFFSET 0
    ) AS span ORDER BY position
"""
_SELECT_EXPERIMENTS = """
    SELECT wanted.id, reader.id FROM unnest(%(traces)b::text[]) AS wanted (id), LATERAL (
        SELECT experiment_id FROM traces
        WHERE project_id = %(project)s AND trace_id = wanted.id AND experiment_id IS NOT NULL
        UNION ALL
        SELECT experiment_id FROM experiment_outputs WHERE trace_id = wanted.id
        AND (SELECT project_id FROM experiments WHERE id = experiment_id) = %(project)s
    ) AS reader (id)
"""


def experiments_reading(
    connection: Connection, project_id: uuid.UUID, trace_ids: set[str]
) -> dict[str, set[uuid.UUID]]:
    """For each trace that has any, the experiments that it names or whose outputs name it."""
    keys = {"project": project_id, "traces": list(trace_ids)}
    readers: dict[str, set[uuid.UUID]] = {}
    for trace_id, experiment_id in _execute(connection, _SELECT_EXPERIMENTS, keys):
        readers.setdefault(trace_id, set()).add(experiment_id)
    return readers


def insert_or_lock_traces(connection: Connection, traces: Iterable[RolledUp]) -> set[str]:
    """Insert the new traces and return their ids. Lock the others, and leave them as they are.

    It is one pass in the order of the ids, so two requests cannot each hold what the other needs.
    """
    query = _UPSERT_TRACES + "WHERE false RETURNING trace_id"
    return {row[0] for row in _execute(connection, query, [_as_json(traces)])}


def update_traces(connection: Connection, traces: Iterable[RolledUp]) -> None:
    _execute(connection, _UPSERT_TRACES, [_as_json(traces)])


def write_words(connection: Connection, project_id: uuid.UUID, traces: list[RolledUp]) -> None:
    rows = [(trace.trace_id, trace.start_time, words) for trace, words in traces]
    connection.execute(_UPSERT_WORDS, [project_id, *map(list, zip(*rows, strict=True))])


def note_arrival(connection: Connection, project_id: uuid.UUID, traces: list[RolledUp]) -> None:
    """One row for all of them, which live scoring claims once they have had time to settle."""
    if trace_ids := [trace.trace_id for trace, _ in traces if trace.experiment_id is None]:
        connection.execute(_NOTE_ARRIVAL, [project_id, trace_ids, settings().settle_seconds])


def copy_spans(connection: Connection, project_id: uuid.UUID, spans: Iterable[SpanRecord]) -> None:
    with connection.cursor().copy(_COPY_SPANS.encode()) as copy:
        copy.set_types([_TYPES.get(column, "text") for column in _COPIED])
        for span in spans:
            copy.write_row((project_id, *span_row(span)))


def delete_spans(connection: Connection, project_id: uuid.UUID, spans: list[SpanRecord]) -> None:
    connection.cursor().executemany(
        "DELETE FROM spans WHERE project_id = %s AND trace_id = %s AND span_id = %s",
        [(project_id, span.trace_id, span.span_id) for span in spans],
    )


def load_spans(
    connection: Connection, project_id: uuid.UUID, trace_ids: list[str]
) -> list[SpanRecord]:
    """Every span of these traces, without its payload."""
    rows = _execute(connection, _SELECT_SPANS, {"project": project_id, "traces": trace_ids})
    return [SpanRecord(*row) for row in rows]


def load_payloads(connection: Connection, project_id: uuid.UUID, spans: list[SpanRecord]) -> None:
    """Fill in the payloads that these spans lack."""
    if light := [span for span in spans if not span.payload]:
        keys = [(span.trace_id, span.span_id) for span in light]
        for span, row in zip(light, _named(connection, project_id, keys, ["payload"]), strict=True):
            span.payload = row[0]


def load_named_spans(
    connection: Connection, project_id: uuid.UUID, keys: list[SpanKey]
) -> list[SpanRecord]:
    """Those of these spans that are stored, whole."""
    rows = _named(connection, project_id, keys, COLUMNS) if keys else []
    return [SpanRecord(*row) for row in rows]


def _named(
    connection: Connection, project_id: uuid.UUID, keys: list[SpanKey], columns: Iterable[str]
) -> list[tuple[Any, ...]]:
    traces, spans = map(list, zip(*keys, strict=True))
    query = _SELECT_NAMED.format(columns=", ".join(columns))
    return _execute(connection, query, {"project": project_id, "traces": traces, "spans": spans})


def _as_json(traces: Iterable[RolledUp]) -> str:
    return orjson.dumps([rolled.trace for rolled in traces]).decode()


def _execute(connection: Connection, query: str, parameters: Any) -> list[tuple[Any, ...]]:
    cursor = connection.execute(query.encode(), parameters, binary=True)
    return cursor.fetchall() if cursor.description else []
