"""Evaluation runs, their results and their totals."""

import uuid
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from pydantic import Field, model_validator

from opengrade_app import limits
from opengrade_app.evaluators.verdict import Direction, Label
from opengrade_app.experiments.output_schemas import Repeat
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.schemas import Input, Note, StoredMetadata, View
from opengrade_app.scores.schemas import ScoreValue


class RunStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    # A run that reached its end is named for its labels: any ERROR, else any FAIL, and so on.
    ERROR = "error"
    FAILED = "failed"
    PASSED = "passed"
    SKIPPED = "skipped"
    # These two stopped part of the way, and never count.
    CANCELLED = "cancelled"
    ABORTED = "aborted"


UNDER_WAY = (RunStatus.PENDING, RunStatus.RUNNING)
FINISHED = (RunStatus.ERROR, RunStatus.FAILED, RunStatus.PASSED, RunStatus.SKIPPED)


class Totals(View):
    """Each item counts once, as scored, error or skipped, however many its repeats."""

    n_items: int
    n_scored: int
    n_error: int
    n_skipped: int
    n_error_repeats: int = Field(description="Every ERROR, also on items with a scored repeat")
    n_repeats: int = Field(description="The most repeats that any item has")
    n_flaky: int = Field(description="Items that both passed and failed")
    mean_score: float | None
    pass_rate: float | None


class MetricTotals(Totals):
    metric: str
    direction: Direction
    threshold: float | None


class RunView(View):
    id: uuid.UUID
    experiment_id: uuid.UUID
    evaluator_id: uuid.UUID
    evaluator_name: str
    evaluator_version: int
    config_hash: str
    status: RunStatus
    stale: bool = Field(description="The outputs have changed since this run read them")
    n_items: int
    n_done: int
    error: str | None
    metadata: StoredMetadata
    metrics: list[MetricTotals] = Field(description="Empty until the run has finished")
    created_at: datetime
    finished_at: datetime | None

    @model_validator(mode="after")
    def _count_batch_under_way(self) -> Self:
        self.n_done = max(self.n_done, self.metadata.pop("n_graded", 0))
        return self


class ResultView(View):
    id: uuid.UUID
    run_id: uuid.UUID
    dataset_item_id: uuid.UUID
    repeat: int
    metric: str
    score: float | None
    text_value: str | None
    label: Label | None
    explanation: str | None
    metadata: StoredMetadata


class RunDetail(RunView):
    results: list[ResultView]
    next_offset: int | None = Field(description="Where the results go on, if there are more")


class EvaluateRequest(Input):
    evaluator_ids: list[uuid.UUID] = Field(max_length=limits.EVALUATORS_AT_ONCE)


class EvaluatePackRequest(Input):
    metrics_set_id: uuid.UUID | None = None
    save_as_default: bool = False


class Evaluation(View):
    experiment: ExperimentView
    runs: list[RunDetail]


class ClientResult(Input):
    dataset_item_id: uuid.UUID
    repeat: Repeat = 0
    score: ScoreValue | None = None
    label: str | None = Field(default=None, description="PASS, FAIL, ERROR or SKIPPED")
    explanation: str | None = None
    metadata: dict[str, Any] | None = None


class ClientMetric(Input):
    name: Note
    threshold: ScoreValue | None = None
    direction: Direction = Direction.HIGHER
    config: dict[str, Any] | None = None
    results: list[ClientResult]


class ClientResults(Input):
    metrics: list[ClientMetric] = Field(max_length=limits.EVALUATORS_AT_ONCE)


class SummaryRow(MetricTotals):
    evaluator_id: uuid.UUID
    evaluator_name: str
    run_id: uuid.UUID
    status: RunStatus
    stale: bool


class SummaryGroup(View):
    value: str | None = Field(description="Null for the items that lack the key")
    evaluators: list[SummaryRow]


class Summary(View):
    experiment_id: uuid.UUID
    evaluators: list[SummaryRow] = Field(description="One row for each metric of each run")
    stale_evaluators: list[str] = Field(description="Scored only before the outputs last changed")
    experiment_metrics: dict[str, float]
    group_by: str | None
    groups: list[SummaryGroup]
