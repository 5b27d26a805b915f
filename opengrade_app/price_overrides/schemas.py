import uuid
from typing import Annotated

from pydantic import Field, field_validator

from opengrade_app import limits
from opengrade_app.schemas import Input, Name, View

_Dollars = Annotated[
    float, Field(ge=0, le=limits.PRICE_DOLLARS, description="US dollars a million tokens")
]


class Price(Input):
    """Cached tokens with no rate of their own cost as input does."""

    model: Name = Field(description="A model's name, or its beginning and then `*`")
    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None

    @field_validator("model")
    @classmethod
    def _in_lower_case(cls, model: str) -> str:
        if "*" in model[:-1]:
            raise ValueError("* can stand only at the end of the name")
        return model.lower()


class PriceView(View):
    id: uuid.UUID
    model: str
    input: float
    output: float
    cache_read: float | None
    cache_write: float | None


class Prices(View):
    overrides: list[PriceView]
    unpriced_models: list[str] = Field(description="In the latest traces, and still with no price")
