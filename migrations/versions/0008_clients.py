"""Log records that wait for their span, and each project's prices and masking."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "early_logs",
        _project(primary_key=True),
        sa.Column("trace_id", sa.String(collation="C"), primary_key=True),
        sa.Column("span_id", sa.String(collation="C"), primary_key=True),
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("records", sa.LargeBinary, nullable=False),
        sa.Column("received_at", sa.DateTime(timezone=True), nullable=False, index=True),
    )
    op.create_table(
        "price_overrides",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        _project(nullable=False),
        sa.Column("model", sa.String, nullable=False),
        sa.Column("input", sa.Float, nullable=False),
        sa.Column("output", sa.Float, nullable=False),
        sa.Column("cache_read", sa.Float),
        sa.Column("cache_write", sa.Float),
        sa.UniqueConstraint("project_id", "model"),
    )
    op.create_table(
        "masking_rules",
        _project(primary_key=True),
        sa.Column("emails", sa.Boolean, nullable=False),
        sa.Column("phones", sa.Boolean, nullable=False),
        sa.Column("cards", sa.Boolean, nullable=False),
        sa.Column("patterns", ARRAY(sa.String), nullable=False),
        sa.Column("salt", sa.LargeBinary, nullable=False),
    )


def _project(**options: Any) -> sa.Column[Any]:
    reference = sa.ForeignKey("projects.id", ondelete="CASCADE")
    return sa.Column("project_id", sa.Uuid, reference, **options)
