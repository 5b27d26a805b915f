"""What is asked of a model, and what comes back."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from opengrade_app.llm.occasion import NO_SUBJECT, Subject
from opengrade_app.llm.questions import Question


class Status(StrEnum):
    OK = "ok"
    # The model answered, to no use.
    INVALID = "invalid"
    REFUSED = "refused"
    # It did not answer.
    TOO_LONG = "too_long"
    TIMED_OUT = "timed_out"
    RATE_LIMITED = "rate_limited"
    UNAVAILABLE = "unavailable"
    REJECTED = "rejected"
    # It was not asked.
    NO_MODEL = "no_model"
    OVER_BUDGET = "over_budget"
    CANCELLED = "cancelled"


class Unreadable(Exception):
    """What is wrong with a reply. The model is told this, so it must not quote graded text."""


@dataclass(frozen=True, slots=True)
class Token:
    """One token of a reply, and the probability of each likely token in its place."""

    text: str
    rivals: Mapping[str, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Completion:
    """One reply, whatever its protocol. `input_tokens` includes the cached ones."""

    text: str
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    is_refusal: bool = False
    is_cut_off: bool = False
    tokens: Sequence[Token] = ()


@dataclass(frozen=True, slots=True)
class Shape:
    """A reply in JSON. `read` makes the JSON value to keep from it, or raises `Unreadable`."""

    schema: dict[str, Any]
    read: Callable[[dict[str, Any], Completion], Any]
    wants_logprobs: bool = False


@dataclass(frozen=True, kw_only=True)
class _Request:
    model: str | None = None
    subject: Subject = NO_SUBJECT
    # Requests that are otherwise equal share an answer only if this is equal too.
    cache_scope: str = ""


@dataclass(frozen=True, kw_only=True)
class Prompt(_Request):
    """For a chat model. With no shape, the reply's value is its text."""

    user: str
    system: str = ""
    shape: Shape | None = None
    temperature: float | None = None
    max_tokens: int | None = None


@dataclass(frozen=True, kw_only=True)
class Inquiry(_Request):
    """For System One or a chat model. The reply's value has an `Answer`'s fields for each id."""

    state: Mapping[str, Any]
    questions: Mapping[str, Question]


Request = Prompt | Inquiry


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply:
    """`value` is set when the status is OK, and `error` otherwise.

    Tokens and cost include any repair. A cached reply has those of the call that it came from.
    """

    status: Status
    value: Any = None
    error: str | None = None
    text: str | None = None
    model: str | None = None
    judgment_id: uuid.UUID | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    latency_ms: float | None = None
    is_cached: bool = False
