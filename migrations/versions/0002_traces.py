"""Traces and spans."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, TSVECTOR

revision = "0002"
down_revision = "0001"

_ID = sa.String(collation="C")
_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "spans",
        *_measured_columns(),
        sa.Column("span_id", _ID, nullable=False),
        sa.Column("parent_span_id", _ID),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("status_message", sa.String),
        sa.Column("input_rank", sa.SmallInteger, nullable=False),
        sa.Column("output_rank", sa.SmallInteger, nullable=False),
        sa.Column("may_be_root", sa.Boolean, nullable=False),
        sa.Column("cost_is_estimate", sa.Boolean, nullable=False),
        sa.Column("trace_name", sa.String),
        sa.Column("model", sa.String),
        sa.Column("provider", sa.String),
        sa.Column("tags", ARRAY(sa.String)),
        sa.Column("metadata", sa.JSON),
        sa.Column("payload", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "trace_id", "span_id"),
    )
    # The payload is compressed already, and costs less in its row than in a second table.
    op.execute("ALTER TABLE spans ALTER payload SET STORAGE EXTERNAL")
    op.execute("ALTER TABLE spans SET (toast_tuple_target = 4080)")

    op.create_table(
        "traces",
        sa.Column("duration_ms", sa.Float),
        sa.Column("updated_at", _TIME, nullable=False),
        sa.Column("n_spans", sa.Integer, nullable=False),
        sa.Column("n_unpriced", sa.Integer, nullable=False),
        *_measured_columns(),
        sa.Column("root_ended", sa.Boolean, nullable=False),
        sa.Column("tags", ARRAY(sa.String), nullable=False),
        sa.Column("metadata_keys", ARRAY(sa.String), nullable=False),
        sa.Column("labels", ARRAY(sa.BigInteger), nullable=False),
        sa.Column("input", sa.String),
        sa.Column("output", sa.String),
        sa.PrimaryKeyConstraint("project_id", "trace_id"),
    )
    _index_traces("start_time", "start_time", "trace_id")
    _index_traces("failed", "start_time", where="status = 'error'")
    _index_traces("name", "name", "start_time")
    for column in ("environment", "version", "user_id", "session_id", "experiment_id"):
        _index_traces(column, column, "start_time", where=f"{column} IS NOT NULL")
    op.create_index(
        "ix_traces_labels",
        "traces",
        ["labels"],
        postgresql_using="gin",
        # Every filter reads the whole list of entries that wait to be indexed, so keep it short.
        postgresql_with={"gin_pending_list_limit": 512},
    )

    op.create_table(
        "trace_texts",
        sa.Column("project_id", sa.Uuid, primary_key=True),
        sa.Column("start_time", _TIME, nullable=False),
        sa.Column("trace_id", _ID, primary_key=True),
        sa.Column("words", TSVECTOR, nullable=False),
    )
    op.execute("ALTER TABLE trace_texts SET (toast_tuple_target = 8160)")
    op.create_index("ix_trace_texts_words", "trace_texts", ["words"], postgresql_using="gin")

    # Statistics would call a project that is newer than they are empty, and then any index that
    # starts with the project looks as good as the right one.
    for table in ("spans", "traces", "trace_texts"):
        op.execute(f"ALTER TABLE {table} ALTER project_id SET STATISTICS 0")


def _measured_columns() -> list[sa.Column[Any]]:
    """Columns of fixed width come first, where totals reach them soonest."""
    return [
        sa.Column("project_id", sa.Uuid, nullable=False),
        sa.Column("start_time", _TIME, nullable=False),
        sa.Column("end_time", _TIME),
        sa.Column("prompt_tokens", sa.BigInteger),
        sa.Column("completion_tokens", sa.BigInteger),
        sa.Column("total_tokens", sa.BigInteger),
        sa.Column("cost_usd", sa.Float),
        sa.Column("experiment_id", sa.Uuid),
        sa.Column("dataset_item_id", sa.Uuid),
        sa.Column("repeat", sa.BigInteger),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("trace_id", _ID, nullable=False),
        sa.Column("environment", _ID),
        sa.Column("version", _ID),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("user_id", _ID),
        sa.Column("session_id", _ID),
    ]


def _index_traces(name: str, *columns: str, where: str | None = None) -> None:
    condition = None if where is None else sa.text(where)
    op.create_index(
        f"ix_traces_{name}", "traces", ["project_id", *columns], postgresql_where=condition
    )
