"""What an application gave for each item."""

import sys
import uuid
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, field_validator

from opengrade_app import limits
from opengrade_app.datasets.schemas import RowProblem, TraceId
from opengrade_app.schemas import Input, StoredMetadata, View

USAGE_FIGURES = ("latency_ms", "total_tokens", "cost_usd")

Repeat = Annotated[int, Field(ge=0, lt=limits.REPEATS)]


class OutputUpsert(Input):
    """A field that is left out keeps its stored value; null clears it."""

    dataset_item_id: uuid.UUID
    repeat: Repeat = 0
    actual_output: Any = None
    context: dict[str, Any] | None = Field(
        default=None,
        description="documents[{id, text}], latency_ms, total_tokens, cost_usd, tool_calls",
    )
    metadata: dict[str, Any] | None = None
    error: str | None = Field(default=None, description="How the application failed, if it did")
    trace_id: TraceId | None = Field(default=None, description="Supplies whatever is not given")

    @field_validator("context")
    @classmethod
    def _figures_are_numbers(cls, context: dict[str, Any] | None) -> dict[str, Any] | None:
        for name in USAGE_FIGURES:
            figure = context.get(name) if context else None
            if figure is not None and not (
                type(figure) in (int, float) and 0 <= figure <= sys.float_info.max
            ):
                raise ValueError(f"{name} must be a number, 0 or more")
        return context


class OutputBatch(Input):
    items: list[OutputUpsert]


class OutputView(View):
    id: uuid.UUID
    experiment_id: uuid.UUID
    dataset_item_id: uuid.UUID
    repeat: int
    actual_output: Any
    context: dict[str, Any] | None
    metadata: StoredMetadata
    error: str | None
    trace_id: str | None
    created_at: datetime
    updated_at: datetime


class OutputsUpserted(View):
    upserted: int
    items: list[OutputView]


class OutputsImported(View):
    upserted: int
    n_errors: int
    errors: list[RowProblem] = Field(description="The first 1,000 bad rows")
