"""Checks of the output against the expected output, or against given phrases."""

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field, StringConstraints

from opengrade_app import jsontext
from opengrade_app.evaluators.checks.base import (
    Check,
    Measure,
    Skip,
    clip,
    expected_of,
    output_of,
    output_text,
    quote,
    quote_some,
)
from opengrade_app.evaluators.checks.numbers import last_number
from opengrade_app.evaluators.checks.text import missing_phrases, same_value
from opengrade_app.evaluators.sample import Sample, listed, plain_text

CaseSensitive = Annotated[
    bool, Field(title="Match case", description="Whether upper and lower case differ.")
]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


class MatchingCheck(Check):
    group: ClassVar[str] = "Matching"


class ExactMatch(MatchingCheck):
    """1 when the output is the expected output. Spacing and the order of JSON keys do not count."""

    model_config = ConfigDict(title="Exact match")
    kind: ClassVar[str] = "exact_match"

    case_sensitive: CaseSensitive = True

    def measure(self, sample: Sample) -> Measure:
        expected, output = expected_of(sample), output_of(sample)
        if same_value(output, expected, case_sensitive=self.case_sensitive):
            return 1, "It is the expected output."
        return 0, f"Expected {quote(expected)}, got {quote(output)}."


class Contains(MatchingCheck):
    """1 when the output contains the expected output, or a given text."""

    model_config = ConfigDict(title="Contains")
    kind: ClassVar[str] = "contains"

    value: Phrase | None = Field(
        default=None, title="Text", description="Leave it empty to use each expected output."
    )
    case_sensitive: CaseSensitive = False

    def measure(self, sample: Sample) -> Measure:
        phrase = self.value or plain_text(expected_of(sample))
        return _holds_all(sample, [phrase], self.case_sensitive)


class MustContain(MatchingCheck):
    """1 when the output contains every phrase: those given here and in metadata.must_contain."""

    model_config = ConfigDict(title="Must contain")
    kind: ClassVar[str] = "must_contain"

    phrases: list[Phrase] = Field(
        default=[], title="Phrases", description="Required in every output."
    )
    case_sensitive: CaseSensitive = False

    def measure(self, sample: Sample) -> Measure:
        phrases = [*self.phrases, *listed(sample.metadata.get("must_contain"))]
        if not phrases:
            raise Skip("There are no phrases, in the config or in metadata.must_contain.")
        return _holds_all(sample, phrases, self.case_sensitive)


class NumericMatch(MatchingCheck):
    """1 when the last number in the output equals the expected number."""

    model_config = ConfigDict(title="Numeric match")
    kind: ClassVar[str] = "numeric_match"

    tolerance: float = Field(
        default=0.0, ge=0, title="Tolerance", description="The largest difference that matches."
    )
    relative_tolerance: float = Field(
        default=0.0,
        ge=0,
        title="Relative tolerance",
        description="The same, as a share of the expected number: 0.01 is 1%.",
    )
    decimal_comma: bool = Field(
        default=False,
        title="Decimal comma",
        description="Read 1.234 as a thousand and more, and 1,234 as a little over one.",
    )

    def measure(self, sample: Sample) -> Measure:
        expected = self._number(expected_of(sample))
        if expected is None:
            raise Skip("The expected output holds no number.")
        found = self._number(output_of(sample))
        if found is None:
            return 0, f"Expected {_show(expected)}, but the output ends on no number."
        if found == expected:
            return 1, f"The last number is {_show(found)}, as expected."
        share = _EXACT.multiply(expected.copy_abs(), Decimal(repr(self.relative_tolerance)))
        allowed = max(Decimal(repr(self.tolerance)), share)
        if _EXACT.subtract(found, expected).copy_abs() <= allowed:
            return 1, f"The last number, {_show(found)}, is close enough to {_show(expected)}."
        return 0, f"Expected {_show(expected)}, but the last number is {_show(found)}."

    def _number(self, value: Any) -> Decimal | None:
        if isinstance(value, str):
            return last_number(value, decimal_comma=self.decimal_comma)
        if isinstance(value, dict | list):
            entries = list(value.values()) if isinstance(value, dict) else value
            return next((n for n in map(self._number, reversed(entries)) if n is not None), None)
        return last_number(jsontext.as_text(value))


def _holds_all(sample: Sample, phrases: list[str], case_sensitive: bool) -> Measure:
    if missing := missing_phrases(output_text(sample), phrases, case_sensitive=case_sensitive):
        return 0, f"Missing {quote_some(missing)}."
    return 1, f"Found {quote_some(phrases)}."


def _show(number: Decimal) -> str:
    return clip(f"{number:f}", 30)
