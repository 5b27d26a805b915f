"""A judge made from a project's own criteria."""

from typing import Any, ClassVar, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from opengrade_app import limits
from opengrade_app.evaluators.checks.base import Skip, expected_of, output_of
from opengrade_app.evaluators.sample import Sample
from opengrade_app.judges.base import documents_of, input_of
from opengrade_app.judges.rubric import Rubric, RubricJudge
from opengrade_app.llm.questions import Wording
from opengrade_app.schemas import Input, Note

SampleField = Literal["input", "output", "expected", "documents", "metadata"]

_LEVELS = {
    "1": "It does not meet the criteria at all.",
    "2": "It meets little of the criteria.",
    "3": "It meets the criteria in part.",
    "4": "It meets the criteria, with small lapses.",
    "5": "It meets the criteria fully.",
}
_VERDICTS = {"fail": "It does not meet the criteria.", "pass": "It meets the criteria."}
_BINARY_GRADES = {0: "fail", 1: "pass", "fail": "fail", "pass": "pass"}


class Example(Input):
    input: Any = None
    output: Any
    expected: Any = None
    level: int | Literal["pass", "fail"] = Field(description="1 to 5; if binary, pass or fail")
    reasoning: Note | None = None


class CustomJudge(RubricJudge):
    """Grades against criteria that you write, from 1 to 5 or as pass or fail."""

    model_config = ConfigDict(title="Custom judge")
    kind: ClassVar[str] = "custom_judge"

    criteria: Wording = Field(description="What a good output is like.")
    scale: Literal["1-5", "binary"] = Field(default="1-5", description="Binary is pass or fail.")
    levels: dict[Literal["1", "2", "3", "4", "5"], Wording] | None = Field(
        default=None, description="What some of the levels from 1 to 5 mean."
    )
    fields: list[SampleField] = Field(
        default=["input", "output"], description="What the judge reads."
    )
    examples: list[Example] = Field(
        default=[], max_length=limits.JUDGE_EXAMPLES, description="Outputs that you have graded."
    )
    temperature: float = Field(default=0.0, ge=0, le=2, description="0 gives the steadiest grades.")
    live: bool = Field(default=False, description="Also score production traffic.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if "output" not in self.fields:
            raise ValueError("fields must include output")
        if self.live and "expected" in self.fields:
            raise ValueError("A live judge cannot read expected, which production traffic lacks")
        if self.levels and self.scale == "binary":
            raise ValueError("levels describe the 1-5 scale. Remove them, or change the scale")
        for number, example in enumerate(self.examples, 1):
            if self.scale == "binary" and example.level not in _BINARY_GRADES:
                raise ValueError(f"The level of example {number} must be pass or fail, or 1 or 0")
            if self.scale == "1-5" and str(example.level) not in _LEVELS:
                raise ValueError(f"The level of example {number} must be from 1 to 5")
        return self

    def rubric(self) -> Rubric:
        is_binary = self.scale == "binary"
        examples = [
            example.model_dump(exclude={"level"}, exclude_none=True)
            | (
                {"verdict": _BINARY_GRADES[example.level]}
                if is_binary
                else {"level": example.level}
            )
            for example in self.examples
        ]
        grades = _VERDICTS if is_binary else _LEVELS | (self.levels or {})
        return Rubric(self.criteria, grades, examples, self.temperature)

    def material(self, sample: Sample) -> dict[str, Any]:
        # The output is read last, so that a sample which would be skipped is never a failure.
        readers = {
            "input": input_of,
            "expected": expected_of,
            "documents": documents_of,
            "metadata": _metadata_of,
            "output": output_of,
        }
        return {field: read(sample) for field, read in readers.items() if field in self.fields}


def _metadata_of(sample: Sample) -> dict[str, Any]:
    if not sample.metadata:
        raise Skip("There is no metadata.")
    return dict(sample.metadata)
