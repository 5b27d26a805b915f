"""Datasets, evaluators, experiments and scores."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0003"
down_revision = "0002"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_datasets()
    _create_configurations()
    _create_experiments()
    _create_scores()


def _create_datasets() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column(
            "project_id", sa.Uuid, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("description", sa.String),
        sa.Column("task_type", sa.String, nullable=False),
        sa.Column("immutable", sa.Boolean, nullable=False),
        sa.Column("forked_from_dataset_id", sa.Uuid),
        sa.Column("n_items", sa.Integer, nullable=False),
        sa.UniqueConstraint("project_id", "name", "version"),
    )
    op.create_table(
        "dataset_items",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column(
            "dataset_id", sa.Uuid, sa.ForeignKey("datasets.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("key", sa.String),
        sa.Column("content_hash", sa.String, nullable=False),
        sa.Column("input", sa.JSON, nullable=False),
        sa.Column("expected_output", sa.JSON),
        sa.Column("actual_output", sa.JSON),
        sa.Column("context", sa.JSON),
        sa.Column("meta", sa.JSON, nullable=False),
        sa.Column("source_trace_id", sa.String),
        sa.UniqueConstraint("dataset_id", "position"),
        sa.Index(
            "ix_dataset_items_key",
            "dataset_id",
            "key",
            unique=True,
            postgresql_where=sa.text("key IS NOT NULL"),
        ),
        sa.Index(
            "ix_dataset_items_source_trace",
            "source_trace_id",
            postgresql_where=sa.text("source_trace_id IS NOT NULL"),
        ),
    )


def _create_configurations() -> None:
    op.create_table(
        "evaluators",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column(
            "project_id", sa.Uuid, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("type", sa.String, nullable=False),
        sa.Column("config", sa.JSON, nullable=False),
        sa.Column("config_hash", sa.String, nullable=False),
        sa.Column("metrics", JSONB, nullable=False),
        sa.UniqueConstraint("project_id", "name", "version"),
    )
    op.create_table(
        "metrics_sets",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column(
            "project_id", sa.Uuid, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("updated_at", MOMENT, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("description", sa.String),
        sa.Column("is_project_default", sa.Boolean, nullable=False),
        sa.Column("entries", sa.JSON, nullable=False),
        sa.UniqueConstraint("project_id", "name", "version"),
        sa.Index(
            "ix_metrics_sets_default",
            "project_id",
            unique=True,
            postgresql_where=sa.text("is_project_default"),
        ),
    )
    op.create_table(
        "app_configs",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column(
            "project_id", sa.Uuid, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("description", sa.String),
        sa.Column("prompt", sa.JSON, nullable=False),
        sa.Column("model", sa.JSON, nullable=False),
        sa.Column("retrieval", sa.JSON, nullable=False),
        sa.Column("content_hash", sa.String, nullable=False),
        sa.UniqueConstraint("project_id", "name", "version"),
    )
    op.create_table(
        "app_config_aliases",
        sa.Column(
            "project_id",
            sa.Uuid,
            sa.ForeignKey("projects.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column(
            "app_config_id",
            sa.Uuid,
            sa.ForeignKey("app_configs.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("updated_at", MOMENT, nullable=False),
    )


def _create_experiments() -> None:
    op.create_table(
        "experiments",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column(
            "project_id", sa.Uuid, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("version", sa.String),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("dataset_id", sa.Uuid, sa.ForeignKey("datasets.id"), nullable=False, index=True),
        sa.Column("params", sa.JSON, nullable=False),
        sa.Column("app_config_id", sa.Uuid, sa.ForeignKey("app_configs.id"), index=True),
        sa.Column("metrics_set_id", sa.Uuid, sa.ForeignKey("metrics_sets.id"), index=True),
        sa.Column(
            "baseline_experiment_id",
            sa.Uuid,
            sa.ForeignKey("experiments.id", ondelete="SET NULL"),
            index=True,
        ),
        sa.Column("git", sa.JSON),
        sa.Column("metrics", sa.JSON, nullable=False),
        sa.Column("outputs_revision", sa.Integer, nullable=False),
        sa.Index("ix_experiments_project", "project_id", "created_at"),
    )
    op.create_table(
        "experiment_outputs",
        sa.Column(
            "experiment_id",
            sa.Uuid,
            sa.ForeignKey("experiments.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("dataset_item_id", sa.Uuid, primary_key=True),
        sa.Column("repeat", sa.Integer, primary_key=True),
        sa.Column("id", sa.Uuid, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("updated_at", MOMENT, nullable=False),
        sa.Column("actual_output", sa.JSON),
        sa.Column("context", sa.JSON),
        sa.Column("meta", sa.JSON),
        sa.Column("error", sa.String),
        sa.Column("trace_id", sa.String),
        sa.Column("bound", sa.Boolean, nullable=False),
        sa.Column("from_trace", sa.JSON),
        sa.Column("trace_seen_at", MOMENT),
        sa.Index(
            "ix_experiment_outputs_trace",
            "trace_id",
            postgresql_where=sa.text("trace_id IS NOT NULL"),
        ),
    )
    op.create_table(
        "experiment_aliases",
        sa.Column(
            "project_id",
            sa.Uuid,
            sa.ForeignKey("projects.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column(
            "experiment_id",
            sa.Uuid,
            sa.ForeignKey("experiments.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("previous_experiment_id", sa.Uuid),
        sa.Column("updated_at", MOMENT, nullable=False),
    )
    op.create_table(
        "experiment_alias_moves",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column(
            "project_id", sa.Uuid, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("alias", sa.String, nullable=False),
        sa.Column("experiment_id", sa.Uuid, nullable=False),
        sa.Column("previous_experiment_id", sa.Uuid),
        sa.Column("note", sa.String),
        sa.Index("ix_experiment_alias_moves", "project_id", "alias", "created_at"),
    )


def _create_scores() -> None:
    op.create_table(
        "evaluation_runs",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column(
            "experiment_id",
            sa.Uuid,
            sa.ForeignKey("experiments.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column(
            "evaluator_id",
            sa.Uuid,
            sa.ForeignKey("evaluators.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("evaluator_name", sa.String, nullable=False),
        sa.Column("evaluator_version", sa.Integer, nullable=False),
        sa.Column("config_hash", sa.String, nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("outputs_revision", sa.Integer, nullable=False),
        sa.Column("n_items", sa.Integer, nullable=False),
        sa.Column("n_done", sa.Integer, nullable=False),
        sa.Column("done_through", sa.Integer, nullable=False),
        sa.Column("finished_at", MOMENT),
        sa.Column("error", sa.String),
        sa.Column("meta", sa.JSON, nullable=False),
    )
    op.create_table(
        "run_metrics",
        sa.Column(
            "run_id",
            sa.Uuid,
            sa.ForeignKey("evaluation_runs.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("metric", sa.String, primary_key=True),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("direction", sa.String, nullable=False),
        sa.Column("threshold", sa.Float),
        sa.Column("n_items", sa.Integer, nullable=False),
        sa.Column("n_scored", sa.Integer, nullable=False),
        sa.Column("n_error", sa.Integer, nullable=False),
        sa.Column("n_skipped", sa.Integer, nullable=False),
        sa.Column("n_error_repeats", sa.Integer, nullable=False),
        sa.Column("n_repeats", sa.Integer, nullable=False),
        sa.Column("n_flaky", sa.Integer, nullable=False),
        sa.Column("mean_score", sa.Float),
        sa.Column("pass_rate", sa.Float),
    )
    op.create_table(
        "scores",
        sa.Column("id", sa.Uuid, primary_key=True),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column(
            "project_id", sa.Uuid, sa.ForeignKey("projects.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("updated_at", MOMENT, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("source", sa.String, nullable=False),
        sa.Column("value", sa.Float),
        sa.Column("text_value", sa.String),
        sa.Column("threshold", sa.Float),
        sa.Column("label", sa.String),
        sa.Column("explanation", sa.String),
        sa.Column("meta", sa.JSON),
        sa.Column("evaluator_id", sa.Uuid),
        sa.Column("run_id", sa.Uuid, sa.ForeignKey("evaluation_runs.id", ondelete="CASCADE")),
        sa.Column("dataset_item_id", sa.Uuid),
        sa.Column("repeat", sa.Integer),
        sa.Column("trace_id", sa.String(collation="C")),
        sa.Column("span_id", sa.String),
        sa.Column("author", sa.String),
        sa.Column("end_user", sa.String),
        sa.Index(
            "ix_scores_in_trouble",
            "project_id",
            "trace_id",
            postgresql_include=["name", "source", "label"],
            postgresql_where=sa.text("label IN ('FAIL', 'ERROR') AND trace_id IS NOT NULL"),
        ),
        sa.Index("ix_scores_project", "project_id", "run_id", "updated_at"),
        sa.Index(
            "ix_scores_run",
            "run_id",
            "dataset_item_id",
            "name",
            "repeat",
            unique=True,
            postgresql_where=sa.text("run_id IS NOT NULL"),
        ),
        sa.Index(
            "ix_scores_trace",
            "project_id",
            "trace_id",
            "span_id",
            "name",
            "source",
            "author",
            "end_user",
            unique=True,
            postgresql_nulls_not_distinct=True,
            postgresql_where=sa.text("trace_id IS NOT NULL"),
        ),
    )
