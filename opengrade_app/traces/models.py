"""No foreign keys here: checking one for each span would slow ingest. `deletion` clears up."""

import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Column, Index, SmallInteger, String, text
from sqlalchemy.dialects.postgresql import ARRAY, TSVECTOR
from sqlmodel import Field

from opengrade_app.db.tables import Table, VerbatimJson

# Ids compare byte by byte: quicker than by locale, and the same order as Python's.
_Id: Any = String(collation="C")
_Texts: Any = ARRAY(String)
_Labels: Any = ARRAY(BigInteger)


class _OfTrace(Table):
    project_id: uuid.UUID = Field(primary_key=True)
    trace_id: str = Field(primary_key=True, sa_type=_Id)


class _Measured(_OfTrace):
    """What a span and a trace both have."""

    name: str
    status: str
    start_time: datetime
    end_time: datetime | None
    prompt_tokens: int | None = Field(sa_type=BigInteger)
    completion_tokens: int | None = Field(sa_type=BigInteger)
    total_tokens: int | None = Field(sa_type=BigInteger)
    cost_usd: float | None
    environment: str | None = Field(sa_type=_Id)
    version: str | None = Field(sa_type=_Id)
    user_id: str | None = Field(sa_type=_Id)
    session_id: str | None = Field(sa_type=_Id)
    experiment_id: uuid.UUID | None
    dataset_item_id: uuid.UUID | None
    repeat: int | None = Field(sa_type=BigInteger)


class Span(_Measured, table=True):
    """Written and read as `record.SpanRecord`."""

    span_id: str = Field(primary_key=True, sa_type=_Id)
    parent_span_id: str | None = Field(sa_type=_Id)
    kind: str
    status_message: str | None
    input_rank: int = Field(sa_type=SmallInteger)
    output_rank: int = Field(sa_type=SmallInteger)
    may_be_root: bool
    cost_is_estimate: bool
    trace_name: str | None
    model: str | None
    provider: str | None
    tags: list[str] | None = Field(sa_type=_Texts)
    span_metadata: dict[str, Any] | None = Field(sa_column=Column("metadata", VerbatimJson))
    payload: bytes


def _newest_first(name: str, *columns: str, where: str | None = None) -> Index:
    condition = None if where is None else text(where)
    return Index(f"ix_traces_{name}", "project_id", *columns, postgresql_where=condition)


class Trace(_Measured, table=True):
    """What lists filter and sum. `rollup.roll_up` computes it from the spans."""

    __table_args__ = (
        _newest_first("start_time", "start_time", "trace_id"),
        _newest_first("failed", "start_time", where="status = 'error'"),
        _newest_first("name", "name", "start_time"),
        *(
            _newest_first(column, column, "start_time", where=f"{column} IS NOT NULL")
            for column in ("environment", "version", "user_id", "session_id", "experiment_id")
        ),
        Index("ix_traces_labels", "labels", postgresql_using="gin"),
    )

    duration_ms: float | None
    # With `updated_at`, which a resent span does not move, this tells when a trace has settled.
    root_ended: bool
    updated_at: datetime
    n_spans: int
    n_unpriced: int
    tags: list[str] = Field(sa_type=_Texts)
    metadata_keys: list[str] = Field(sa_type=_Texts)
    # Hashes of the tags and of the scalar metadata: see `terms`.
    labels: list[int] = Field(sa_type=_Labels)
    input: str | None
    output: str | None


class TraceText(_OfTrace, table=True):
    """A trace's searchable words, kept apart so that totals scan narrow rows."""

    __table_args__ = (Index("ix_trace_texts_words", "words", postgresql_using="gin"),)

    start_time: datetime
    words: str = Field(sa_type=TSVECTOR)


# These are read as plain rows: a page of ORM objects costs more than its query.
SPANS, TRACES, TRACE_TEXTS = (
    Table.metadata.tables[name] for name in ("spans", "traces", "trace_texts")
)
