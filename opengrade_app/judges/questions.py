"""A judge made of typed questions. Each answer is a metric, and a composite adds them up."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Self

from pydantic import ConfigDict, Field, model_validator

from opengrade_app import jsontext, limits
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.checks.base import Threshold, expected_of, output_of
from opengrade_app.evaluators.grading import Outcome
from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.verdict import Direction, Metric, verdict
from opengrade_app.judges.base import Judge, Task, documents_of, is_blank
from opengrade_app.judges.composite import Composite
from opengrade_app.llm.exchange import Inquiry
from opengrade_app.llm.questions import Answer, Choice, Noul, Score
from opengrade_app.schemas import Input, Name


class _Graded(Input):
    direction: Direction | None = Field(
        default=None, description="By default higher, unless the composite wants less of it."
    )
    threshold: float | None = Field(default=None, description="With none, it gives no verdict.")


class GradedNoul(_Graded, Noul):
    """A yes or no, scored as the probability of yes."""


class GradedScore(_Graded, Score):
    """A place on a scale, scored as the expected level. The lowest, 0, is listed first."""


class Questions(Judge):
    """Asks yes-or-no, scale and choice questions, and combines the answers in code."""

    model_config = ConfigDict(title="Typed questions")
    kind: ClassVar[str] = "questions"

    questions: dict[
        Name, Annotated[GradedNoul | GradedScore | Choice, Field(discriminator="type")]
    ] = Field(
        min_length=1, max_length=limits.JUDGE_QUESTIONS, description="Each under its metric's name."
    )
    composite: Composite | None = Field(
        default=None, title="Composite", description="A weighted score, and rules for passing."
    )
    threshold: Threshold | None = Field(
        default=None, description="The lowest composite score that passes."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.composite and (problem := self.composite.problem(self.questions)):
            raise ValueError(problem)
        if self.threshold is not None and not (self.composite and self.composite.terms):
            raise ValueError("threshold is for a composite with terms. Or give a question its own")
        for name, question in self.questions.items():
            highest = len(question.options()) - 1
            if isinstance(question, _Graded) and not 0 <= (question.threshold or 0) <= highest:
                raise ValueError(f"The threshold of '{name}' must be from 0 to {highest}")
        return self

    def metrics(self, name: str) -> list[Metric]:
        """The composite's come first, since the first metric speaks for the evaluator."""
        composite, metrics = self.composite, []
        if composite and composite.terms:
            metrics.append(Metric(composite.name or name, Direction.HIGHER, self.threshold))
        if composite and composite.rules:
            metrics.append(Metric(composite.pass_name, Direction.HIGHER, 1.0))
        for key, question in self.questions.items():
            usual = (
                Direction.LOWER if composite and composite.prefers_less(key) else Direction.HIGHER
            )
            if isinstance(question, _Graded):
                metrics.append(Metric(key, question.direction or usual, question.threshold))
            else:
                metrics.append(Metric(key))
        if len({metric.name for metric in metrics}) < len(metrics):
            raise Invalid("The composite, its pass score and each question need different names.")
        return metrics

    def worst_value(self, metric: Metric) -> float | None:
        question = self.questions.get(metric.name)
        if isinstance(question, Choice):
            return None
        if question and metric.direction == Direction.LOWER:
            return len(question.options()) - 1.0
        return 0.0

    def task(self, metrics: Sequence[Metric], sample: Sample, *, writes_text: bool) -> Task:
        inquiry = Inquiry(state=self.state(sample), questions=self.questions)
        return Task(inquiry, lambda given: self.outcomes(metrics, given))

    def state(self, sample: Sample) -> dict[str, Any]:
        """What the questions can see. A sample that lacks a reference they name is skipped."""
        asked = jsontext.dumps(self.questions)
        state = {"task": sample.input}
        if "`expected_output" in asked or not is_blank(sample.expected):
            state["expected_output"] = expected_of(sample)
        if "`documents" in asked:
            state["documents"] = documents_of(sample)
        if "`metadata" in asked:
            state["metadata"] = dict(sample.metadata)
        state["trajectory"] = [
            {
                "type": step.kind,
                "name": step.name,
                "input": step.input,
                "output": step.output,
                "level": "ERROR" if step.error else "DEFAULT",
                "status_message": step.error,
            }
            for step in sample.steps
        ]
        if "`stats" in asked:
            # Only on request: with latency in it, no two runs would share a cached answer.
            state["stats"] = {"steps": len(sample.steps), **dataclasses.asdict(sample.usage)}
        return state | {"final_output": sample.output if sample.steps else output_of(sample)}

    def outcomes(self, metrics: Sequence[Metric], given: Mapping[str, Any]) -> list[Outcome]:
        answers = {name: Answer.model_validate(answer) for name, answer in given.items()}
        doubt = {"unsure": any(answer.is_unsure for answer in answers.values())}
        composite, measures = self.composite, []
        if composite and composite.terms:
            parts = (f"{term.q} {term.share(answers[term.q]):.2f}" for term in composite.terms)
            measures.append((composite.score(answers), f"Weighted from {', '.join(parts)}.", doubt))
        if composite and composite.rules:
            broken = ", ".join(map(str, composite.broken_rules(answers)))
            explanation = f"Not met: {broken}." if broken else "Every rule is met."
            measures.append((float(not broken), explanation, doubt))
        for name in self.questions:
            answer = answers[name]
            about = answer.model_dump(mode="json", exclude={"value", "reason", "is_unsure"})
            measures.append((answer.value, _explain(answer), about | {"unsure": answer.is_unsure}))
        return [
            Outcome(
                metric.name,
                value,
                None if metric.threshold is None else verdict(metric, value),
                explanation,
                metadata,
                text_value=metadata["choice"] if value is None else None,
            )
            for metric, (value, explanation, metadata) in zip(metrics, measures, strict=True)
        ]


def _explain(answer: Answer) -> str:
    chosen = f"Level {answer.choice}" if answer.type == "score" else f"“{answer.choice}”"
    lead = (
        f"{chosen}, with a {answer.basis} probability of {answer.probabilities[answer.choice]:.0%}."
    )
    return f"{lead} {answer.reason}" if answer.reason else lead
