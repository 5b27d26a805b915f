"""Base classes for what features take and give back."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)
from pydantic_core import ErrorDetails, PydanticCustomError

from opengrade_app import limits
from opengrade_app.errors import Invalid, PastLimit, Unprocessable

_LOST_PLUS = re.compile(r"(:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)")


def _with_its_plus(value: Any) -> Any:
    """In an address, the + of an offset that is not escaped arrives as a space."""
    return _LOST_PLUS.sub(r"\1+", value) if isinstance(value, str) else value


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 9000:
        raise ValueError("the year must be between 1970 and 9000")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NAME_CHARACTERS)
]
Note = Annotated[str, Field(max_length=limits.NOTE_CHARACTERS)]
Moment = Annotated[datetime, BeforeValidator(_with_its_plus), AfterValidator(_in_utc)]
# SQLAlchemy keeps the name `metadata` for itself, so tables call the column `meta`.
StoredMetadata = Annotated[
    dict[str, Any],
    BeforeValidator(lambda value: value or {}),
    Field(validation_alias=AliasChoices("meta", "metadata")),
]


def checked_name(text: str, owner: str) -> str:
    """A `Name`, for the routes that refuse an empty one with 400 and not 422."""
    name = text.strip()
    if not 1 <= len(name) <= limits.NAME_CHARACTERS:
        refusal = PastLimit if name else Invalid
        raise refusal(f"{owner} needs a name of 1 to {limits.NAME_CHARACTERS} characters.")
    return name


class Input(BaseModel):
    """Something a caller sends. An unknown field is refused, so a typo cannot drop data."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class View(BaseModel):
    """Something a feature gives back, to the API and to pages alike."""

    model_config = ConfigDict(from_attributes=True)


class Window(Input):
    """Which part of a list to return. With no limit, all of it."""

    limit: int | None = Field(default=None, ge=1, le=limits.PAGE_ROWS)
    offset: int = Field(default=0, ge=0, le=2**31)


class Listing(Window):
    """Which part of a list of named things to return. With no limit, all of it."""

    name: str | None = None


Shape = TypeVar("Shape", bound=BaseModel)


def parse(shape: type[Shape], values: object) -> Shape:
    """Validate what did not come through a route, with one readable message if it does not fit."""
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        raise Unprocessable(first_problem(error)) from None


def too_long(reason: str) -> ValueError:
    """For a validator to raise: of the same type as pydantic's own error for a long list."""
    return PydanticCustomError("too_long", "{reason}", {"reason": reason})


def is_too_long(problem: ErrorDetails) -> bool:
    return problem["type"] in ("too_long", "string_too_long")


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    where = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{where}: {message}." if where else f"{message}."
