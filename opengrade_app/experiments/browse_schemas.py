"""What pages show of experiments."""

import uuid
from typing import Any, Literal

from pydantic import Field

from opengrade_app import limits
from opengrade_app.evaluators.verdict import Label
from opengrade_app.experiments.run_schemas import ResultView, SummaryRow
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.schemas import Input, View


class Page(Input):
    limit: int = Field(default=50, ge=1, le=limits.PAGE_ROWS)
    offset: int = Field(default=0, ge=0, le=2**31)
    search: str | None = None
    evaluator: str | None = Field(default=None, description="An evaluator's name")
    metric: str | None = Field(default=None, description="By default, the evaluator's first")


class BoardListing(Page):
    """`search` looks in names and versions. Sorting by score needs `evaluator`."""

    dataset_id: uuid.UUID | None = None
    sort: Literal["created_at", "name", "score"] = "created_at"
    descending: bool = True


class BoardRow(View):
    experiment: ExperimentView
    dataset_name: str
    dataset_version: int
    n_items: int
    aliases: list[str]
    scores: list[SummaryRow]
    stale_evaluators: list[str]
    progress: float | None = Field(description="From 0 to 1, while scoring is under way")


class BoardColumn(View):
    evaluator_name: str
    metric: str


class Board(View):
    rows: list[BoardRow]
    total: int
    columns: list[BoardColumn] = Field(description="Every metric of the experiments that match")


class ScoredItemListing(Page):
    """Filters look at the metric named, or else at any current one."""

    label: Label | None = Field(default=None, description="Items with such a repeat")
    flaky: bool = False
    score_from: float | None = None
    score_below: float | None = None
    sort: Literal["position", "worst", "best"] = "position"


class ItemResult(ResultView):
    evaluator_name: str


class ScoredRepeat(View):
    repeat: int
    actual_output: Any = None
    context: Any = None
    error: str | None = None
    trace_id: str | None = None
    scores: list[ItemResult] = Field(default_factory=list)


class ScoredItem(View):
    dataset_item_id: uuid.UUID
    position: int
    key: str | None
    input: Any
    expected_output: Any
    metadata: dict[str, Any]
    repeats: list[ScoredRepeat]


class ScoredItemPage(View):
    items: list[ScoredItem]
    total: int


class Bin(View):
    """Items whose mean is `low` or more and below `high`. The last bin includes `high`."""

    low: float
    high: float
    n_items: int


class Distribution(View):
    evaluator_name: str
    metric: str
    bins: list[Bin]
