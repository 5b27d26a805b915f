import uuid
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from opengrade_app import jsontext, limits
from opengrade_app.datasets.schemas import TraceId
from opengrade_app.evaluators.verdict import Label
from opengrade_app.schemas import Input, Moment, Name, Note, StoredMetadata, View
from opengrade_app.traces.schemas import TraceDetail

# Bounded, so that no sum or square of scores can overflow.
ScoreValue = Annotated[float, Field(ge=-limits.SCORE_MAGNITUDE, le=limits.SCORE_MAGNITUDE)]


class Source(StrEnum):
    JUDGE = "judge"
    SDK = "sdk"
    HUMAN = "human"


class TraceScoreCreate(Input):
    trace_id: TraceId
    span_id: TraceId | None = None
    name: Name
    value: Annotated[ScoreValue, Field(strict=True)] | None = None
    text_value: Note | None = None
    threshold: Annotated[ScoreValue, Field(strict=True)] | None = None
    label: Annotated[Label, BeforeValidator(lambda text: str(text).upper())] | None = None
    explanation: Note | None = None
    source: Source = Source.SDK
    author: Annotated[str, Field(max_length=limits.NAME_CHARACTERS)] | None = None
    metadata: dict[str, Any] | None = None

    @field_validator("metadata")
    @classmethod
    def _bounded(cls, metadata: dict[str, Any] | None) -> dict[str, Any] | None:
        if len(jsontext.dumps(metadata).encode()) > limits.TRACE_SCORE_METADATA_BYTES:
            raise ValueError(f"it can be at most {limits.TRACE_SCORE_METADATA_BYTES} bytes of JSON")
        return metadata


class TraceScoreBatch(Input):
    scores: list[TraceScoreCreate] = Field(min_length=1, max_length=limits.TRACE_SCORES_PER_REQUEST)


class Accepted(View):
    accepted: int


class TraceScoreView(View):
    id: uuid.UUID
    trace_id: str
    span_id: str | None
    name: str
    source: Source
    author: str | None
    end_user: str | None
    value: float | None
    text_value: str | None
    threshold: float | None
    label: Label | None
    explanation: str | None
    metadata: StoredMetadata
    evaluator_id: uuid.UUID | None = Field(description="Set on the scores that OpenGrade gave")
    created_at: datetime
    updated_at: datetime


class ScoredTrace(TraceDetail):
    scores: list[TraceScoreView]


class ScoreWindow(Input):
    since: Moment | None = Field(default=None, description="By default, 24 hours before `until`")
    until: Moment | None = Field(default=None, description="By default, now")


class ScoreSummaryRow(View):
    name: str
    source: Source
    count: int
    mean: float | None
    pass_rate: float | None


class ScoreSummary(View):
    since: datetime
    until: datetime
    rows: list[ScoreSummaryRow]
