from typing import Annotated

from pydantic import Field, field_validator

from opengrade_app import limits
from opengrade_app.patterns import compile_pattern
from opengrade_app.schemas import Input, View

_Pattern = Annotated[str, Field(max_length=limits.PATTERN_CHARACTERS)]


class MaskingChoice(Input):
    emails: bool = False
    phones: bool = False
    cards: bool = False
    patterns: list[_Pattern] = Field(
        default=[], max_length=limits.MASKING_PATTERNS, description="In RE2 syntax"
    )

    @field_validator("patterns")
    @classmethod
    def _usable(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            if compile_pattern(pattern, case_sensitive=True).search(b""):
                raise ValueError(f"'{pattern[:100]}' matches empty text. Use + in place of * or ?")
        return patterns


class MaskingView(View):
    emails: bool = False
    phones: bool = False
    cards: bool = False
    patterns: list[str] = Field(default=[])


class MaskingTrial(MaskingChoice):
    text: str = Field(max_length=limits.MASKING_PREVIEW_CHARACTERS)


class MaskedText(View):
    text: str
