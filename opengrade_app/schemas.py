"""Base classes for what features take and give back."""

from datetime import UTC, datetime
from typing import Annotated, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from opengrade_app import limits
from opengrade_app.errors import Unprocessable


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 9000:
        raise ValueError("the year must be between 1970 and 9000")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NAME_CHARACTERS)
]
Moment = Annotated[datetime, AfterValidator(_in_utc)]


class Input(BaseModel):
    """Something a caller sends. An unknown field is refused, so a typo cannot drop data."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class View(BaseModel):
    """Something a feature gives back, to the API and to pages alike."""

    model_config = ConfigDict(from_attributes=True)


class Listing(Input):
    """Which part of a list of named things to return. With no limit, all of it."""

    name: str | None = None
    limit: int | None = Field(default=None, ge=1, le=limits.PAGE_ROWS)
    offset: int = Field(default=0, ge=0, le=2**31)


Shape = TypeVar("Shape", bound=BaseModel)


def parse(shape: type[Shape], values: object) -> Shape:
    """Validate what did not come through a route, with one readable message if it does not fit."""
    try:
        return shape.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        raise Unprocessable(f"{where}: {message}." if where else f"{message}.") from None
