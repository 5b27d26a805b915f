"""Turns the answers to typed questions into one weighted score, and a pass or a fail."""

import operator
from collections.abc import Mapping
from typing import Literal

from pydantic import AliasChoices, ConfigDict, Field

from opengrade_app import limits
from opengrade_app.llm.questions import DIGITS, Answer, Choice, Noul, Question
from opengrade_app.schemas import Input, Name

Transform = Literal["noul", "noul_inverted", "score_norm", "score_norm_inverted", "choice_is"]

_OPERATORS = {
    ">=": operator.ge,
    ">": operator.gt,
    "<=": operator.le,
    "<": operator.lt,
    "==": operator.eq,
    "!=": operator.ne,
}


class Term(Input):
    q: Name
    weight: float = Field(default=1.0, gt=0, le=1e6)
    transform: Transform
    option: Name | None = Field(default=None, description="For choice_is.")

    def problem(self, question: Question) -> str | None:
        if not self.transform.startswith(question.type):
            return f"the transform {self.transform} does not fit a {question.type} question"
        if isinstance(question, Choice) and self.option not in question.criteria:
            return f"option must be one of: {', '.join(question.criteria)}"
        return None

    def share(self, answer: Answer) -> float:
        """From 0 to 1."""
        if answer.value is None:
            return float(answer.choice == self.option)
        share = answer.value / (len(answer.probabilities) - 1)
        return 1 - share if self.transform.endswith("_inverted") else share


class Rule(Input):
    q: Name
    op: Literal[">=", ">", "<=", "<", "==", "!="]
    value: float | Name = Field(description="A probability, a level, or the option of a choice.")

    def problem(self, question: Question) -> str | None:
        if isinstance(question, Choice):
            if self.op not in ("==", "!=") or self.value not in question.criteria:
                return f"compare it, by == or !=, with one of: {', '.join(question.criteria)}"
            return None
        highest = 1 if isinstance(question, Noul) else len(question.criteria) - 1
        if isinstance(self.value, str) or not 0 <= self.value <= highest:
            return f"value must be a number from 0 to {highest}"
        if self.op in ("==", "!="):
            return "its answer is rarely a round number, so use >=, >, <= or <"
        return None

    def holds(self, answer: Answer) -> bool:
        given = answer.choice if answer.value is None else answer.value
        return _OPERATORS[self.op](given, self.value)

    def __str__(self) -> str:
        return f"{self.q} {self.op} {self.value}"


class Composite(Input):
    model_config = ConfigDict(serialize_by_alias=True)

    name: Name | None = Field(default=None, description="By default, the evaluator's.")
    terms: list[Term] = Field(default=[], max_length=limits.JUDGE_QUESTIONS)
    rules: list[Rule] = Field(default=[], alias="pass", max_length=limits.JUDGE_QUESTIONS)
    pass_name: Name = Field(
        default="passed", validation_alias=AliasChoices("pass_name", "passName")
    )

    def problem(self, questions: Mapping[str, Question]) -> str | None:
        if not self.terms and not self.rules:
            return "The composite needs terms or pass rules"
        for part in (*self.terms, *self.rules):
            if part.q not in questions:
                return f"The composite names '{part.q}', which is not one of the questions"
            if problem := part.problem(questions[part.q]):
                return f"In the composite, for '{part.q}', {problem}"
        return None

    def score(self, answers: Mapping[str, Answer]) -> float | None:
        """The weights are those of the terms that have an answer."""
        terms = [term for term in self.terms if term.q in answers]
        if not terms:
            return None
        weighted = sum(term.weight * term.share(answers[term.q]) for term in terms)
        return round(weighted / sum(term.weight for term in terms), DIGITS)

    def broken_rules(self, answers: Mapping[str, Answer]) -> list[Rule]:
        return [rule for rule in self.rules if not rule.holds(answers[rule.q])]

    def prefers_less(self, name: str) -> bool:
        inverted = (term.transform.endswith("_inverted") for term in self.terms if term.q == name)
        capped = (rule.op.startswith("<") for rule in self.rules if rule.q == name)
        return any((*inverted, *capped))
