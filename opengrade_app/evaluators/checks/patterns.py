"""Checks against a user's regular expression or JSON Schema. No pattern can backtrack."""

import functools
from typing import Any, ClassVar

import jsonschema_rs
from pydantic import ConfigDict, Field, field_validator

from opengrade_app import jsontext, limits
from opengrade_app.errors import Unprocessable
from opengrade_app.evaluators.checks.base import Measure, clip, output_of, output_text, quote
from opengrade_app.evaluators.checks.matching import CaseSensitive, MatchingCheck
from opengrade_app.evaluators.checks.schema_size import SchemaSize
from opengrade_app.evaluators.sample import Sample
from opengrade_app.patterns import NO_BACKTRACKING, compile_pattern
from opengrade_app.schemas import too_long


class Regex(MatchingCheck):
    """1 when a regular expression matches anywhere in the output."""

    model_config = ConfigDict(title="Regular expression")
    kind: ClassVar[str] = "regex"

    pattern: str = Field(
        min_length=1,
        max_length=limits.PATTERN_CHARACTERS,
        title="Pattern",
        description="In RE2 syntax. Use ^ and $ to match the whole output.",
    )
    case_sensitive: CaseSensitive = True
    should_match: bool = Field(
        default=True,
        title="Should match",
        description="Turn it off for a pattern that must not appear.",
    )

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        for case_sensitive in (True, False):
            compile_pattern(pattern, case_sensitive=case_sensitive)
        return pattern

    @functools.cached_property
    def _compiled(self) -> Any:
        return compile_pattern(self.pattern, case_sensitive=self.case_sensitive)

    def measure(self, sample: Sample) -> Measure:
        # In RE2, $ does not match before the line break that ends many answers.
        match = self._compiled.search(output_text(sample).strip().encode())
        if match is None:
            return not self.should_match, "The pattern does not match."
        return self.should_match, f"The pattern matches {quote(match[0].decode(errors='replace'))}."


class JsonSchema(MatchingCheck):
    """1 when the output is JSON that fits a schema."""

    model_config = ConfigDict(title="JSON Schema")
    kind: ClassVar[str] = "json_schema"

    definition: dict[str, Any] = Field(
        default={},
        alias="schema",
        title="Schema",
        description="An empty schema accepts any JSON. A $ref must point inside the schema.",
    )

    @field_validator("definition")
    @classmethod
    def _compiles(cls, definition: dict[str, Any]) -> dict[str, Any]:
        _compile_schema(definition)
        return definition

    @functools.cached_property
    def _compiled(self) -> tuple[Any, bool]:
        return _compile_schema(self.definition)

    def measure(self, sample: Sample) -> Measure:
        value = output_of(sample)
        try:
            value = jsontext.loads(value) if isinstance(value, str) else value
        except Unprocessable:
            return 0, f"The output is not JSON: {quote(value)}."
        validator, recursive = self._compiled
        if validator.is_valid(value):
            return 1, "The output fits the schema."
        # To name the fault is to try every branch, and with recursion the branches multiply.
        if recursive:
            return 0, "The output does not fit the schema."
        return 0, _describe(next(validator.iter_errors(value)))


def _compile_schema(schema: dict[str, Any]) -> tuple[Any, bool]:
    """The validator, and whether the schema may refer back to itself."""
    size = SchemaSize(schema)
    if size.parts > limits.SCHEMA_PARTS:
        raise too_long(
            f"with each $ref written out it has over {limits.SCHEMA_PARTS:,} parts, or they "
            "nest too deeply. Simplify it"
        )
    patterns = jsonschema_rs.RegexOptions(size_limit=limits.PATTERN_MEMORY_BYTES)
    try:
        validator = jsonschema_rs.validator_for(schema, offline=True, pattern_options=patterns)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        problem = _describe(error).rstrip(".")
        if "Retrieval is disabled" in str(error):
            problem = "it refers to another document, and none is fetched. Copy that into $defs"
        elif '"regex"' in problem:
            problem += f". {NO_BACKTRACKING}"
        raise ValueError(problem) from None
    return validator, size.recursive


def _describe(error: Exception) -> str:
    path = "/".join(map(str, getattr(error, "instance_path", [])))
    message = getattr(error, "message", str(error))
    # A message begins with the value, which can be long, and ends with the rule.
    message = message if len(message) <= 200 else f"{message[:80]}…{message[-119:]}"
    return f"At /{clip(path)}: {message}." if path else f"{message}."
