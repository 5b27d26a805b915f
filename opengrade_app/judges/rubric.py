"""Judges that place a sample on one scale."""

import functools
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opengrade_app.evaluators.checks.base import Threshold
from opengrade_app.evaluators.grading import Outcome
from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.verdict import Direction, Metric, verdict
from opengrade_app.judges.base import Judge, Task
from opengrade_app.llm.exchange import Completion, Inquiry, Prompt, Shape
from opengrade_app.llm.questions import Score
from opengrade_app.llm.structured import (
    DATA_RULE,
    as_data,
    object_of,
    one_of,
    read_option,
    read_text,
)


@dataclass(frozen=True)
class Rubric:
    criteria: str
    # Each grade with its meaning, worst first: fail and pass, or numbers.
    grades: Mapping[str, str]
    # Each is some material, with its `reasoning` and grade.
    examples: Sequence[Mapping[str, Any]] = ()
    temperature: float = 0

    @property
    def field(self) -> str:
        return "verdict" if "pass" in self.grades else "level"

    def graded_examples(self) -> list[str]:
        shown = "\n".join(map(as_data, self.examples))
        return [f"Examples that have been graded already:\n{shown}"] if shown else []

    def shape(self) -> Shape:
        grade = one_of(self.grades)
        if self.field == "level":
            grade = {"type": "integer", "enum": [int(level) for level in self.grades]}
        return Shape(object_of(reasoning={"type": "string"}, **{self.field: grade}), self._read)

    def _read(self, reply: dict[str, Any], _completion: Completion) -> dict[str, Any]:
        grade = read_option(reply.get(self.field), self.grades, self.field)
        return {"grade": grade, "reasoning": read_text(reply.get("reasoning"))}


class RubricJudge(Judge):
    threshold: Threshold = 0.5

    @abstractmethod
    def rubric(self) -> Rubric: ...

    @abstractmethod
    def material(self, sample: Sample) -> dict[str, Any]: ...

    def metrics(self, name: str) -> list[Metric]:
        return [Metric(name, Direction.HIGHER, self.threshold)]

    def system_prompt(self) -> str:
        rubric = self.rubric()
        scale = "\n".join(f"- {grade}: {meaning}" for grade, meaning in rubric.grades.items())
        return "\n\n".join(
            [
                "You grade the output of an application against these criteria, and nothing else:",
                rubric.criteria,
                f"Give your `reasoning` in a few sentences, then the `{rubric.field}`:\n{scale}",
                *rubric.graded_examples(),
                DATA_RULE,
            ]
        )

    def task(self, metrics: Sequence[Metric], sample: Sample, *, writes_text: bool) -> Task:
        rubric, material = self.rubric(), self.material(sample)
        conclude = functools.partial(_outcomes, rubric, metrics[0])
        if writes_text:
            prompt = Prompt(
                system=self.system_prompt(),
                user=as_data(material),
                shape=rubric.shape(),
                temperature=rubric.temperature,
            )
            return Task(prompt, lambda read: conclude(read["grade"], read["reasoning"], {}))

        def read(answers: dict[str, Any]) -> list[Outcome]:
            answer = answers["grade"]
            about = {field: answer[field] for field in ("confidence", "basis")}
            return conclude(list(rubric.grades)[int(answer["choice"])], "", about)

        asked = ["How well are these criteria met?", rubric.criteria, *rubric.graded_examples()]
        # Not validated: with its examples it can be longer than what a user may write.
        question = Score.model_construct(
            instructions="\n\n".join(asked), criteria=list(rubric.grades.values())
        )
        return Task(Inquiry(state=material, questions={"grade": question}), read)


def _outcomes(
    rubric: Rubric, metric: Metric, grade: str, reasoning: str, about: dict[str, Any]
) -> list[Outcome]:
    value = list(rubric.grades).index(grade) / (len(rubric.grades) - 1)
    metadata = {rubric.field: int(grade) if grade.isdigit() else grade, **about}
    explanation = reasoning or rubric.grades[grade]
    return [Outcome(metric.name, value, verdict(metric, value), explanation, metadata)]
