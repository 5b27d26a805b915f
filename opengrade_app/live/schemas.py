import uuid
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

from opengrade_app import limits
from opengrade_app.evaluators.verdict import Label
from opengrade_app.schemas import Input, Moment, Name, StoredMetadata, View
from opengrade_app.scores.schemas import TraceScoreView


class JudgeStatus(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    DONE = "done"
    ERROR = "error"


class Cause(StrEnum):
    """Why a subject has no score."""

    WAITING = "waiting"
    SAMPLED_OUT = "sampled_out"
    OVER_BUDGET = "over_budget"
    SKIPPED = "skipped"
    FAILED = "failed"


class InteractionCreate(Input):
    question: Annotated[str, StringConstraints(pattern=r"\S")]
    answer: str
    documents: list[Any] | None = Field(default=None, description="Texts, or `{id, text}` objects")
    metadata: dict[str, Any] | None = Field(
        default=None, description="`source_trace_id` joins the scores of that trace"
    )
    external_id: Name | None = Field(default=None, description="The same id is stored once")
    metrics_set_id: uuid.UUID | None = Field(default=None, description="By default, the project's")


class InteractionFilter(Input):
    judge_status: JudgeStatus | None = None
    search: str | None = Field(
        default=None,
        max_length=limits.SEARCH_CHARACTERS,
        description="Text in the question, the answer or the external id",
    )
    failed_only: bool = Field(default=False, description="With a FAIL score, or one on its trace")
    unreviewed_only: bool = False
    since: Moment | None = None
    until: Moment | None = None
    metadata: list[str] = Field(
        default_factory=list, max_length=limits.FILTER_VALUES, description="`key:value`; all hold"
    )
    limit: int = Field(default=50, ge=1, le=limits.INTERACTIONS_PER_PAGE)
    offset: int = Field(default=0, ge=0, le=2**31)


class LiveScoreView(View):
    id: uuid.UUID
    kind: str = Field(description="The metric's name")
    score: float | None
    text_value: str | None
    threshold: float | None
    label: Label | None
    explanation: str | None
    metadata: StoredMetadata
    evaluator_id: uuid.UUID | None
    created_at: datetime
    updated_at: datetime
    review: None = None


class Receipt(View):
    id: uuid.UUID
    project_id: uuid.UUID
    created_at: datetime
    question: str
    answer: str
    documents: Annotated[list[Any], BeforeValidator(lambda value: value or [])]
    metadata: StoredMetadata
    external_id: str | None
    source_trace_id: str | None
    metrics_set_id: uuid.UUID | None
    judge_status: JudgeStatus


class InteractionView(Receipt):
    judge_error: str | None = Field(description="What went wrong in the last scoring")
    scored_at: datetime | None
    scores: list[LiveScoreView] = Field(default_factory=list)
    trace_scores: list[TraceScoreView] = Field(default_factory=list)


class Unscored(View):
    name: str
    cause: Cause
    reason: str


class InteractionDetail(InteractionView):
    unscored: list[Unscored] = Field(description="Each live metric that has no score, and why")


class InteractionCounts(View):
    n_interactions: int
    n_failed: int = Field(description="With a FAIL score, or one on its trace")
    n_waiting: int
    n_errors: int = Field(description="A grader gave no verdict")


class JudgeWarning(View):
    kind: str
    warnings: list[str]
    warning_detail: dict[str, Any]


class InteractionPage(View):
    items: list[InteractionView]
    judge_warnings: list[JudgeWarning]
    next_offset: int | None


class Promotion(Input):
    dataset_id: uuid.UUID
    expected_output: Any = Field(description="The right answer. Production's is never assumed")
    expected_doc_ids: list[str | int] | None = Field(
        default=None, description="Required by a `rag_qa` dataset"
    )


class TraceGrading(View):
    scores: list[TraceScoreView]
    unscored: list[Unscored] = Field(description="Each live metric that has no score, and why")


class LiveSettingsChange(Input):
    """What is left out stays as it is."""

    judge_traces: bool | None = None
    sample_rate: float | None = Field(default=None, ge=0, le=1)


class LiveSettings(View):
    judge_traces: bool = Field(default=False, description="Whether model judges read traces")
    sample_rate: float = Field(default=0.1, description="The share of traces that they read")
