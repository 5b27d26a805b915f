import uuid
from datetime import datetime
from typing import Any

from pydantic import Field

from opengrade_app.evaluators.grading import EvaluatorType
from opengrade_app.evaluators.verdict import Label, Metric
from opengrade_app.schemas import Input, Listing, Name, View


class EvaluatorCreate(Input):
    name: Name
    type: EvaluatorType | None = Field(default=None, description="By default, that of the kind.")
    config: dict[str, Any] = Field(description="`kind`, and any options of that kind.")


class EvaluatorListing(Listing):
    latest: bool = Field(default=False, description="Only the highest version of each name.")


class EvaluatorView(View):
    id: uuid.UUID
    project_id: uuid.UUID
    name: str
    version: int
    type: EvaluatorType
    config: dict[str, Any]
    config_hash: str
    metrics: list[Metric]
    created_at: datetime


class KindView(View):
    kind: str
    type: EvaluatorType
    group: str
    title: str
    description: str
    config_schema: dict[str, Any]


class PreviewSample(Input):
    input: Any = None
    output: Any = None
    expected_output: Any = None
    documents: list[Any] | None = None
    metadata: dict[str, Any] | None = None
    context: dict[str, Any] | None = Field(
        default=None, description="As on an experiment's output: latency_ms, tool_calls and so on."
    )


class PreviewRequest(Input):
    config: dict[str, Any]
    sample: PreviewSample


class ScorePreview(View):
    metric: str
    score: float | None
    text_value: str | None
    label: Label | None
    explanation: str | None
    metadata: dict[str, Any]


class Preview(ScorePreview):
    """The first metric's score, and then every metric's."""

    scores: list[ScorePreview]
    system_prompt: str | None = Field(description="What a model judge is told.")
