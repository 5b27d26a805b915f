"""Brings log records and their spans together, whichever comes first."""

import hashlib
import uuid
from collections.abc import Iterable

import pydantic_core

from opengrade_app import jsontext
from opengrade_app.ingest import statements
from opengrade_app.ingest.draft import Draft, SpanKey, draft_of
from opengrade_app.ingest.logs import Logs, with_logs
from opengrade_app.ingest.statements import Connection

# OFFSET 0 keeps this one index look-up for each span, however many records wait in vain.
_TAKE = """
    DELETE FROM early_logs WHERE ctid = ANY(ARRAY(
        SELECT found.ctid FROM unnest(%b::text[], %b::text[]) AS wanted (trace, span), LATERAL (
            SELECT ctid FROM early_logs
            WHERE project_id = %s AND trace_id = wanted.trace AND span_id = wanted.span OFFSET 0
        ) AS found
    )) RETURNING trace_id, span_id, records
"""
_ANY = "SELECT 1 FROM early_logs WHERE project_id = %s LIMIT 1"
_PARK = """
    INSERT INTO early_logs (project_id, trace_id, span_id, digest, records, received_at)
    SELECT %s, *, now() FROM unnest(%b::text[], %b::text[], %b::bytea[], %b::bytea[])
    ON CONFLICT DO NOTHING
"""


def join_logs(
    connection: Connection, project_id: uuid.UUID, drafts: list[Draft], sent: Logs
) -> list[Draft]:
    """The drafts with their records, and the stored spans that gain some. The rest wait.

    The caller has held the project, alone if it sends records, so neither side misses the other.
    """
    # Most projects send no log records, and should not pay for sending every key.
    is_awaited = drafts and connection.execute(_ANY, [project_id]).fetchone()
    if not sent and not is_awaited:
        return drafts
    keys = {(draft.trace_id, draft.span_id) for draft in drafts}
    logs = {key: list(records) for key, records in sent.items()}
    if is_awaited:
        for *key, records in connection.execute(_TAKE, [*_columns(keys), project_id]):
            logs.setdefault(tuple(key), []).extend(pydantic_core.from_json(records))
    stored = statements.load_named_spans(connection, project_id, list(logs.keys() - keys))
    keys.update((span.trace_id, span.span_id) for span in stored)
    _park(connection, project_id, {key: logs[key] for key in logs.keys() - keys})
    return [
        with_logs(draft, own) if (own := logs.get((draft.trace_id, draft.span_id))) else draft
        for draft in [*drafts, *map(draft_of, stored)]
    ]


def _park(connection: Connection, project_id: uuid.UUID, logs: Logs) -> None:
    if logs:
        blobs = [jsontext.dumps(records).encode() for records in logs.values()]
        digests = [hashlib.sha256(blob).digest() for blob in blobs]
        connection.execute(_PARK, [project_id, *_columns(logs), digests, blobs])


def _columns(keys: Iterable[SpanKey]) -> list[list[str]]:
    return [list(column) for column in zip(*keys, strict=True)]
