"""Model calls: their record, settings, budgets and rate limits."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "judgments",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column(
            "project_id", sa.Uuid, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("purpose", sa.String, nullable=False),
        sa.Column("evaluator_id", sa.Uuid),
        sa.Column("run_id", sa.Uuid),
        sa.Column("dataset_item_id", sa.Uuid),
        sa.Column("repeat", sa.Integer),
        sa.Column("trace_id", sa.String),
        sa.Column("span_id", sa.String),
        sa.Column("interaction_id", sa.Uuid),
        sa.Column("repair_of", sa.Uuid),
        sa.Column("cached_from", sa.Uuid),
        sa.Column("cache_key", sa.String),
        sa.Column("provider", sa.String, nullable=False),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("model_version", sa.String),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("error", sa.String),
        sa.Column("request", sa.JSON),
        sa.Column("reply", sa.String),
        sa.Column("result", sa.JSON),
        sa.Column("input_tokens", sa.Integer),
        sa.Column("output_tokens", sa.Integer),
        sa.Column("cost_usd", sa.Float),
        sa.Column("latency_ms", sa.Float),
        sa.Column("attempts", sa.Integer, nullable=False),
    )
    op.create_index("ix_judgments_project", "judgments", ["project_id", "created_at"])
    for name, columns in {
        "cache": ["cache_key"],
        "run": ["run_id"],
        "trace": ["project_id", "trace_id"],
        "interaction": ["interaction_id"],
    }.items():
        is_set = sa.text(f"{columns[-1]} IS NOT NULL")
        op.create_index(f"ix_judgments_{name}", "judgments", columns, postgresql_where=is_set)
    op.create_table(
        "model_settings",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("options", JSONB, nullable=False),
        sa.Column("sealed_key", sa.LargeBinary),
        sa.Column("key_address", sa.String),
    )
    op.create_table(
        "budget_totals",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("spent", sa.Float, nullable=False),
    )
    op.create_table(
        "budget_holds",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("name", sa.String, nullable=False, index=True),
        sa.Column("amount", sa.Float, nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "model_paces",
        sa.Column("address", sa.String, primary_key=True),
        sa.Column("free_at", sa.DateTime(timezone=True), nullable=False),
    )
