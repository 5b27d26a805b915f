import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import Index, text
from sqlmodel import Field

# A row can be saved only once the tables that its keys name are known, also in the worker.
import opengrade_app.app_configs.models
import opengrade_app.datasets.models
import opengrade_app.evaluators.models
import opengrade_app.metrics_sets.models
import opengrade_app.projects.models  # noqa: F401
from opengrade_app.db.tables import Record, Table, VerbatimJson, now


class Experiment(Record, table=True):
    __table_args__ = (Index("ix_experiments_project", "project_id", "created_at"),)

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    name: str
    version: str | None = None
    status: str
    dataset_id: uuid.UUID = Field(foreign_key="datasets.id", index=True)
    # The API calls this `model_config`, a name that pydantic keeps for itself.
    params: dict[str, Any] = Field(sa_type=VerbatimJson)
    app_config_id: uuid.UUID | None = Field(default=None, foreign_key="app_configs.id", index=True)
    metrics_set_id: uuid.UUID | None = Field(
        default=None, foreign_key="metrics_sets.id", index=True
    )
    baseline_experiment_id: uuid.UUID | None = Field(
        default=None, foreign_key="experiments.id", ondelete="SET NULL", index=True
    )
    git: dict[str, Any] | None = Field(default=None, sa_type=VerbatimJson)
    metrics: dict[str, float] = Field(default_factory=dict, sa_type=VerbatimJson)
    # Goes up when an output really changes. A dataset with runs cannot change, so this number is
    # the whole fingerprint of what a run reads.
    outputs_revision: int = 0


class ExperimentOutput(Table, table=True):
    __table_args__ = (
        Index(
            "ix_experiment_outputs_trace", "trace_id", postgresql_where=text("trace_id IS NOT NULL")
        ),
    )

    experiment_id: uuid.UUID = Field(
        foreign_key="experiments.id", ondelete="CASCADE", primary_key=True
    )
    # No foreign key: items are never removed from a dataset that an experiment uses.
    dataset_item_id: uuid.UUID = Field(primary_key=True)
    repeat: int = Field(primary_key=True)
    id: uuid.UUID
    created_at: datetime
    updated_at: datetime
    actual_output: Any = Field(default=None, sa_type=VerbatimJson, nullable=True)
    context: dict[str, Any] | None = Field(default=None, sa_type=VerbatimJson)
    meta: dict[str, Any] | None = Field(default=None, sa_type=VerbatimJson)
    error: str | None = None
    trace_id: str | None = None
    # The trace named this output, and not the other way round.
    bound: bool = False
    # The trace's own output, context and error. They are kept apart from the caller's, which win,
    # so that it does not matter which of the two arrives first.
    from_trace: dict[str, Any] | None = Field(default=None, sa_type=VerbatimJson)
    trace_seen_at: datetime | None = None


class EvaluationRun(Record, table=True):
    """One evaluator's pass over one experiment."""

    experiment_id: uuid.UUID = Field(foreign_key="experiments.id", ondelete="CASCADE", index=True)
    evaluator_id: uuid.UUID = Field(foreign_key="evaluators.id", ondelete="CASCADE", index=True)
    evaluator_name: str
    evaluator_version: int
    config_hash: str
    status: str
    outputs_revision: int
    n_items: int
    n_done: int = 0
    # The position of the last item scored: where a killed worker's successor carries on.
    done_through: int = 0
    finished_at: datetime | None = None
    error: str | None = None
    meta: dict[str, Any] = Field(default_factory=dict, sa_type=VerbatimJson)


class RunMetric(Table, table=True):
    """A finished run's totals for one metric, so that lists read no scores."""

    run_id: uuid.UUID = Field(
        foreign_key="evaluation_runs.id", ondelete="CASCADE", primary_key=True
    )
    metric: str = Field(primary_key=True)
    position: int
    direction: str
    threshold: float | None
    n_items: int
    n_scored: int
    n_error: int
    n_skipped: int
    n_error_repeats: int
    n_repeats: int
    n_flaky: int
    mean_score: float | None
    pass_rate: float | None


class ExperimentAlias(Table, table=True):
    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE", primary_key=True)
    name: str = Field(primary_key=True)
    experiment_id: uuid.UUID = Field(foreign_key="experiments.id", ondelete="CASCADE", index=True)
    previous_experiment_id: uuid.UUID | None = None
    updated_at: datetime = Field(default_factory=now)


class ExperimentAliasMove(Record, table=True):
    """History outlives both the alias and the experiments, so it has no keys to them."""

    __table_args__ = (Index("ix_experiment_alias_moves", "project_id", "alias", "created_at"),)

    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE")
    alias: str
    experiment_id: uuid.UUID
    previous_experiment_id: uuid.UUID | None = None
    note: str | None = None
