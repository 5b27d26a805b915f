"""Live interactions, traces that wait to be graded, and each project's live settings."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0007"
down_revision = "0006"

MOMENT = sa.DateTime(timezone=True)


def _project() -> sa.ForeignKey:
    return sa.ForeignKey("projects.id", ondelete="CASCADE")


def _claimable() -> list[sa.Column]:
    return [
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("project_id", sa.Uuid, _project(), nullable=False),
        sa.Column("due_at", MOMENT),
        sa.Column("claim", sa.Uuid),
    ]


def upgrade() -> None:
    op.create_table(
        "live_interactions",
        *_claimable(),
        sa.Column("question", sa.String, nullable=False),
        sa.Column("answer", sa.String, nullable=False),
        sa.Column("documents", sa.JSON),
        sa.Column("meta", sa.JSON),
        sa.Column("external_id", sa.String),
        sa.Column("source_trace_id", sa.String),
        sa.Column("metrics_set_id", sa.Uuid),
        sa.Column("judge_status", sa.String, nullable=False),
        sa.Column("judge_error", sa.String),
        sa.Column("fresh", sa.Boolean, nullable=False),
        sa.Column("scored_at", MOMENT),
        sa.Index("ix_live_interactions_project", "project_id", "created_at", "id"),
        sa.Index(
            "ix_live_interactions_due", "due_at", postgresql_where=sa.text("due_at IS NOT NULL")
        ),
        sa.Index(
            "ix_live_interactions_external_id",
            "project_id",
            "external_id",
            unique=True,
            postgresql_where=sa.text("external_id IS NOT NULL"),
        ),
    )
    op.create_table(
        "trace_arrivals",
        *_claimable(),
        sa.Column("trace_ids", ARRAY(sa.String), nullable=False),
        sa.Column("for_judges", sa.Boolean, nullable=False),
        sa.Index("ix_trace_arrivals_due", "for_judges", "due_at"),
        sa.Index("ix_trace_arrivals_project", "project_id", "created_at"),
    )
    op.create_table(
        "live_settings",
        sa.Column("project_id", sa.Uuid, _project(), primary_key=True),
        sa.Column("judge_traces", sa.Boolean, nullable=False),
        sa.Column("sample_rate", sa.Float, nullable=False),
    )
    interaction = sa.ForeignKey("live_interactions.id", ondelete="CASCADE")
    op.add_column("scores", sa.Column("interaction_id", sa.Uuid, interaction))
    of_interaction = sa.text("interaction_id IS NOT NULL")
    op.create_index(
        "ix_scores_interaction",
        "scores",
        ["interaction_id", "name"],
        unique=True,
        postgresql_where=of_interaction,
    )
    op.create_index(
        "ix_scores_live",
        "scores",
        ["project_id", "name", "updated_at"],
        postgresql_where=of_interaction,
    )
