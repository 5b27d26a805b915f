import uuid
from enum import StrEnum
from typing import Any

from pydantic import Field

from opengrade_app import limits
from opengrade_app.datasets.schemas import ExportFormat
from opengrade_app.evaluators.verdict import Direction, Label
from opengrade_app.schemas import Input, View
from opengrade_app.stats.paired import Method


class Status(StrEnum):
    REGRESSION = "regression"
    IMPROVED = "improved"
    # No clear difference, which is not the same as no difference.
    UNCHANGED = "unchanged"
    UNAVAILABLE = "unavailable"
    CONFIG_MISMATCH = "config_mismatch"
    INSUFFICIENT_N = "insufficient_n"


class CompareOptions(Input):
    """By default, every evaluator's current run on each side."""

    evaluator_ids: list[uuid.UUID] | None = None
    candidate_run_ids: list[uuid.UUID] | None = None
    baseline_run_ids: list[uuid.UUID] | None = None
    group_by: str | None = Field(default=None, description="A key of the items' metadata")


class ComparisonExport(CompareOptions):
    format: ExportFormat = "csv"


class Difference(View):
    """Two means and their paired test. Deltas are candidate less baseline, in any direction."""

    candidate: float | None = Field(description="The mean over all that this side scored")
    baseline: float | None
    delta: float | None
    paired_delta: float | None = Field(
        description="The delta on items that both scored, to which interval and status belong"
    )
    n_paired: int
    status: Status
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    method: Method | None = None
    min_detectable_delta: float | None = None


class Counts(View):
    """What became of one side's items. Those in none of the three have no result."""

    n_items: int
    n_scored: int
    n_error: int
    n_skipped: int


class ItemsNeeded(View):
    drop: float
    n_items: int


class MetricComparison(Difference):
    evaluator_id: uuid.UUID
    evaluator_name: str
    metric: str
    name: str = Field(description="The metric, after its evaluator's name where that differs")
    direction: Direction
    candidate_counts: Counts
    baseline_counts: Counts
    n_fixed: int = Field(description="Items that failed on the baseline and now pass")
    n_broken: int = Field(description="Items that passed on the baseline and now fail")
    n_better: int
    n_worse: int
    n_tied: int
    pass_rate: Difference
    items_needed: list[ItemsNeeded] = Field(description="For drops too small to detect now")
    caveat: str | None = Field(description="Why too few items have a score to trust the result")
    sentence: str


class Outcome(StrEnum):
    WORSE = "worse"
    BETTER = "better"
    MIXED = "mixed"
    NO_CLEAR_DIFFERENCE = "no_clear_difference"
    INCONCLUSIVE = "inconclusive"


class Verdict(View):
    outcome: Outcome
    sentence: str


class Slice(View):
    value: str | None = Field(description="Null for the items that lack the key")
    n_items: int
    metrics: list[MetricComparison]


class ComparedRun(View):
    evaluator_id: uuid.UUID
    run_id: uuid.UUID
    metadata: dict[str, Any]


class LoggedMetric(View):
    key: str
    candidate: float | None
    baseline: float | None
    delta: float | None


class Comparison(View):
    experiment_id: uuid.UUID
    baseline_experiment_id: uuid.UUID
    verdict: Verdict
    metrics: list[MetricComparison]
    regressions: list[MetricComparison]
    improved: list[MetricComparison]
    unchanged: list[MetricComparison]
    config_mismatches: list[MetricComparison]
    insufficient_n: list[MetricComparison]
    candidate_only: list[str] = Field(description="Metrics that the baseline lacks")
    baseline_only: list[str] = Field(description="Metrics that the candidate lacks")
    group_by: str | None
    groups: list[Slice]
    candidate_runs: list[ComparedRun]
    baseline_runs: list[ComparedRun]
    experiment_metrics: list[LoggedMetric]
    candidate_git: dict[str, Any] | None
    baseline_git: dict[str, Any] | None


class Change(StrEnum):
    BROKEN = "broken"
    FIXED = "fixed"
    WORSE = "worse"
    BETTER = "better"
    CHANGED = "changed"
    TIED = "tied"
    UNPAIRED = "unpaired"


class ItemFilter(Input):
    evaluator_id: uuid.UUID | None = None
    metric: str | None = Field(default=None, description="A compared metric's `name` or `metric`")
    regressions_only: bool = False
    change: Change | None = None
    group_by: str | None = None
    group: str | None = Field(
        default=None, description="The value of `group_by` to keep; without it, items lacking one"
    )


class ItemQuery(ItemFilter):
    limit: int = Field(default=limits.PAGE_ROWS, ge=1, le=limits.PAGE_ROWS)
    offset: int = Field(default=0, ge=0, le=2**31)


class ItemExport(ItemFilter):
    format: ExportFormat = "csv"


class ItemSide(View):
    """With repeats: the mean, the majority's label, and an output that got that label."""

    run_id: uuid.UUID
    actual_output: Any
    context: Any
    error: str | None
    trace_id: str | None
    score: float | None
    label: Label | None
    explanation: str | None
    metadata: dict[str, Any]


class ItemComparison(View):
    dataset_item_id: uuid.UUID
    key: str | None
    input: Any
    expected_output: Any
    metadata: dict[str, Any]
    candidate: ItemSide
    baseline: ItemSide
    delta: float | None
    status: Status


class ComparedItems(View):
    """Worst first. `total` counts all that the filter keeps."""

    experiment_id: uuid.UUID
    baseline_experiment_id: uuid.UUID
    evaluator_id: uuid.UUID
    evaluator_name: str
    metric: str
    total: int
    next_offset: int | None
    items: list[ItemComparison]
