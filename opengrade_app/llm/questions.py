"""Typed questions and their answers, which mean the same whichever model gave them."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from opengrade_app import limits
from opengrade_app.schemas import Input, Name, View

Wording = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.NOTE_CHARACTERS)
]

UNSURE_CONFIDENCE = 0.5
UNSURE_NOUL_BAND = 0.15
# Enough to hide the noise of dividing floats, which could put a value under its threshold.
DIGITS = 9


class Noul(Input):
    """A yes or no, answered with the probability of yes."""

    type: Literal["noul"] = "noul"
    instructions: Wording
    criteria: dict[Literal["true", "false"], Wording | None] | None = None

    def options(self) -> dict[str, str | None]:
        criteria = self.criteria or {}
        return {"yes": criteria.get("true"), "no": criteria.get("false")}


class Score(Input):
    """A place on a scale, answered with the expected level. The lowest, 0, is listed first."""

    type: Literal["score"] = "score"
    instructions: Wording
    criteria: list[Wording] = Field(min_length=2, max_length=10)

    def options(self) -> dict[str, str | None]:
        return {str(level): meaning for level, meaning in enumerate(self.criteria)}


class Choice(Input):
    """One of several named options."""

    type: Literal["choice"] = "choice"
    instructions: Wording
    criteria: dict[Name, Wording | None] = Field(min_length=2, max_length=255)

    def options(self) -> dict[str, str | None]:
        return self.criteria


Question = Noul | Score | Choice


class Basis(StrEnum):
    """Where probabilities come from: the model's own distribution, or numbers that it wrote."""

    MEASURED = "measured"
    STATED = "stated"


class Answer(View):
    type: str
    value: float | None = Field(description="P(yes), or the expected level. A choice has none")
    choice: str = Field(description="The likeliest option")
    probabilities: dict[str, float]
    confidence: float | None = Field(description="A noul has none")
    is_unsure: bool
    basis: Basis
    reason: str | None = None


def answer_from(
    question: Question, weights: Mapping[str, float], basis: Basis, reason: str | None = None
) -> Answer:
    """Confidence is worked out here, by TypeSafe's formulas: servers differ in what they send."""
    total = math.fsum(weights.values())
    shares = {option: weights.get(option, 0.0) / total for option in question.options()}
    likeliest = max(shares, key=shares.__getitem__)
    count = len(shares)
    value = confidence = None
    if isinstance(question, Noul):
        value = round(shares["yes"], DIGITS)
        is_unsure = round(abs(value - 0.5), DIGITS) <= UNSURE_NOUL_BAND
    else:
        if isinstance(question, Score):
            levels = list(enumerate(shares.values()))
            value = round(sum(level * share for level, share in levels), DIGITS)
            spread = sum(share * abs(level - int(likeliest)) for level, share in levels)
            widest = sum(abs(level - (count - 1) / 2) for level in range(count)) / count
            certainty = 1 - spread / widest
        else:
            certainty = (shares[likeliest] - 1 / count) / (1 - 1 / count)
        confidence = round(max(certainty, 0.0), DIGITS)
        is_unsure = confidence < UNSURE_CONFIDENCE
    return Answer(
        type=question.type,
        value=value,
        choice=likeliest,
        probabilities={option: round(share, DIGITS) for option, share in shares.items()},
        confidence=confidence,
        is_unsure=is_unsure,
        basis=basis,
        reason=reason,
    )


def distribution(question: Question, given: Any) -> dict[str, float] | None:
    """A probability for some of the options, if that is what was given and they add up."""
    if not isinstance(given, dict) or not given.keys() <= question.options().keys():
        return None
    if not all(type(share) in (int, float) and 0 <= share <= 1 for share in given.values()):
        return None
    # Each may have been rounded to two places.
    slack = min(max(0.05, 0.005 * len(given)), 0.5)
    return given if round(abs(sum(given.values()) - 1), DIGITS) <= slack else None
