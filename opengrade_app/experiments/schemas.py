"""Experiments and their aliases. Outputs and runs have `output_schemas` and `run_schemas`."""

import uuid
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from opengrade_app.schemas import Input, Name, Note, View


class ExperimentStatus(StrEnum):
    CREATED = "created"
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class GitRevision(Input):
    commit: Name
    branch: Note | None = None
    dirty: bool | None = None
    remote_url: Note | None = None


class ExperimentCreate(Input):
    model_config = ConfigDict(validate_by_name=True)

    name: Name
    dataset_id: uuid.UUID
    params: Annotated[dict[str, Any] | None, Field(validation_alias="model_config")] = None
    app_config_id: uuid.UUID | None = None
    app_config_alias: str | None = None
    metrics_set_id: uuid.UUID | None = None
    version: Name | None = None
    baseline_experiment_id: uuid.UUID | None = None
    git: GitRevision | None = None


class ExperimentView(View):
    id: uuid.UUID
    project_id: uuid.UUID
    name: str
    version: str | None
    status: ExperimentStatus
    dataset_id: uuid.UUID
    params: dict[str, Any] = Field(serialization_alias="model_config")
    app_config_id: uuid.UUID | None
    metrics_set_id: uuid.UUID | None
    baseline_experiment_id: uuid.UUID | None
    git: GitRevision | None
    metrics: dict[str, float]
    created_at: datetime


class ParamsUpdate(Input):
    params: dict[str, Any]


class MetricsUpdate(Input):
    metrics: dict[str, Any] = Field(description="A number for each key")


class ExperimentMetrics(View):
    experiment_id: uuid.UUID
    metrics: dict[str, float]


class AliasMove(Input):
    experiment_id: uuid.UUID
    note: Note | None = None
    force: bool = Field(default=False, description="Move even to another dataset or metrics set")


class AliasTarget(View):
    id: uuid.UUID
    name: str
    version: str | None
    dataset_id: uuid.UUID
    metrics_set_id: uuid.UUID | None
    status: ExperimentStatus
    created_at: datetime


class AliasView(View):
    name: str
    experiment_id: uuid.UUID
    previous_experiment_id: uuid.UUID | None
    updated_at: datetime
    experiment: AliasTarget


class AliasMoved(AliasView):
    changed: bool


class AliasHistoryEntry(View):
    id: uuid.UUID
    alias: str
    experiment_id: uuid.UUID
    previous_experiment_id: uuid.UUID | None
    note: str | None
    created_at: datetime


class NamedMove(AliasHistoryEntry):
    experiment: AliasTarget | None = Field(description="Null once it has been deleted")
