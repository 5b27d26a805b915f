"""Alert rules and their events, and each project's retention period."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

MOMENT = sa.DateTime(timezone=True)


def _project() -> sa.ForeignKey:
    return sa.ForeignKey("projects.id", ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "alert_rules",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("project_id", sa.Uuid, _project(), nullable=False, index=True),
        sa.Column("updated_at", MOMENT, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("metric", sa.String, nullable=False),
        sa.Column("operator", sa.String, nullable=False),
        sa.Column("threshold", sa.Float, nullable=False),
        sa.Column("condition", sa.String, nullable=False),
        sa.Column("window_minutes", sa.Integer, nullable=False),
        sa.Column("baseline_minutes", sa.Integer),
        sa.Column("min_samples", sa.Integer, nullable=False),
        sa.Column("score_name", sa.String),
        sa.Column("score_source", sa.String),
        sa.Column("environment", sa.String),
        sa.Column("version", sa.String),
        sa.Column("repeat_minutes", sa.Integer),
        sa.Column("enabled", sa.Boolean, nullable=False),
        sa.Column("webhook_format", sa.String, nullable=False),
        sa.Column("sealed_webhook_url", sa.LargeBinary),
        sa.Column("webhook_host", sa.String),
        sa.Column("due_at", MOMENT, nullable=False, index=True),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("last_evaluated_at", MOMENT),
        sa.Column("last_value", sa.Float),
        sa.Column("last_observed", sa.Float),
        sa.Column("last_baseline", sa.Float),
        sa.Column("last_samples", sa.Integer),
        sa.Column("last_notified_at", MOMENT),
        sa.Column("firing_since", MOMENT),
        sa.Column("past_until", MOMENT),
        sa.Column("past_values", sa.JSON),
    )
    op.create_table(
        "alert_events",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("project_id", sa.Uuid, _project(), nullable=False),
        sa.Column(
            "rule_id", sa.Uuid, sa.ForeignKey("alert_rules.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("rule_name", sa.String, nullable=False),
        sa.Column("event", sa.String, nullable=False),
        sa.Column("message", sa.String, nullable=False),
        sa.Column("value", sa.Float),
        sa.Column("observed", sa.Float),
        sa.Column("baseline", sa.Float),
        sa.Column("threshold", sa.Float, nullable=False),
        sa.Column("samples", sa.Integer),
        sa.Column("payload", sa.JSON, nullable=False),
        sa.Column("delivery_status", sa.String, nullable=False),
        sa.Column("delivery_error", sa.String),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("next_attempt_at", MOMENT),
        sa.Index("ix_alert_events_project", "project_id", "created_at"),
        sa.Index("ix_alert_events_rule", "rule_id", "created_at"),
    )
    op.create_table(
        "retention_settings",
        sa.Column("project_id", sa.Uuid, _project(), primary_key=True),
        sa.Column("retention_days", sa.Integer),
        sa.Column("due_at", MOMENT, nullable=False),
    )
