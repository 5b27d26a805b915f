"""Who and what a model call is for."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Purpose(StrEnum):
    EXPERIMENT = "experiment"
    # These two run with nobody watching, so they stop at the daily budget.
    LIVE = "live"
    ESCALATION = "escalation"
    # Only the tokens and cost of a preview are recorded, and none of its text.
    PREVIEW = "preview"


@dataclass(frozen=True, slots=True, kw_only=True)
class Subject:
    """What was judged: an item's repeat, a trace or its span, or an interaction."""

    dataset_item_id: uuid.UUID | None = None
    repeat: int | None = None
    trace_id: str | None = None
    span_id: str | None = None
    interaction_id: uuid.UUID | None = None


@dataclass(frozen=True, slots=True)
class Budget:
    """An allowance that every process draws on under one name."""

    name: str
    limit: float
    unit: Literal["usd", "tokens"]
    # What a call that does not fit is told.
    refusal: str


@dataclass(frozen=True, kw_only=True)
class Occasion:
    """What a batch of calls has in common. With no project, nothing is cached or recorded."""

    purpose: Purpose = Purpose.PREVIEW
    project_id: uuid.UUID | None = None
    evaluator_id: uuid.UUID | None = None
    run_id: uuid.UUID | None = None
    # For requests that name none, in place of the server's model.
    model: str | None = None
    # Ask again, whatever the cache holds.
    fresh: bool = False
    # In place of the daily budget.
    budget: Budget | None = None
    # Told twice a second what share of the batch is done. False stops it: no more calls start.
    carry_on: Callable[[float], bool] | None = None


UNRECORDED = Occasion()
NO_SUBJECT = Subject()
