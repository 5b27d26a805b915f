"""A check is a function from one sample to one score between 0 and 1."""

import logging
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import Field

from opengrade_app import jsontext
from opengrade_app.evaluators.grading import EvaluatorType, Grader, Kind, Outcome
from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.verdict import Direction, Label, Metric, verdict
from opengrade_app.llm.occasion import UNRECORDED, Occasion

logger = logging.getLogger(__name__)

NO_OUTPUT = "The application gave no output."

Threshold = Annotated[
    float, Field(ge=0, le=1, title="Threshold", description="The lowest score that passes.")
]
# A score and its explanation.
Measure = tuple[float, str]


class Skip(Exception):
    """The sample lacks the reference or the figure that this check needs."""


class NoOutput(Exception):
    """The application gave no answer to a check that reads one."""


class Check(Kind):
    type: ClassVar[EvaluatorType] = EvaluatorType.DETERMINISTIC

    threshold: Threshold = 1.0

    @abstractmethod
    def measure(self, sample: Sample) -> Measure: ...

    def metrics(self, name: str) -> list[Metric]:
        return [Metric(name, Direction.HIGHER, self.threshold)]

    def grader(self, name: str, occasion: Occasion = UNRECORDED) -> Grader:
        return _CheckGrader(self, self.metrics(name)[0])


@dataclass(frozen=True)
class _CheckGrader:
    check: Check
    metric: Metric

    def grade(self, samples: Sequence[Sample]) -> list[list[Outcome]]:
        return [[self._outcome(sample)] for sample in samples]

    def _outcome(self, sample: Sample) -> Outcome:
        name = self.metric.name
        if sample.failure is not None:
            reason = f"The application failed: {clip(sample.failure, 300)}"
            return Outcome(name, 0.0, Label.FAIL, reason)
        try:
            value, explanation = self.check.measure(sample)
        except NoOutput:
            return Outcome(name, 0.0, Label.FAIL, NO_OUTPUT)
        except Skip as reason:
            return Outcome(name, None, Label.SKIPPED, str(reason))
        except Exception as error:
            # The error's text can quote a user's data, which stays out of the log.
            logger.warning("The %s check raised %s", self.check.kind, type(error).__name__)
            return Outcome(name, None, Label.ERROR, f"The check failed: {clip(str(error), 300)}")
        return Outcome(name, float(value), verdict(self.metric, value), explanation)


def output_of(sample: Sample) -> Any:
    if sample.output is None:
        raise NoOutput
    return sample.output


def output_text(sample: Sample) -> str:
    return jsontext.as_text(output_of(sample))


def expected_of(sample: Sample) -> Any:
    expected = sample.expected
    if expected is None or (isinstance(expected, str) and not expected.strip()):
        raise Skip("There is no expected output.")
    return expected


def clip(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(value: Any) -> str:
    return f"“{clip(jsontext.as_text(value))}”"


def quote_some(values: Iterable[str], at_most: int = 5) -> str:
    every = list(values)
    shown = ", ".join(map(quote, every[:at_most]))
    return shown if len(every) <= at_most else f"{shown} and {len(every) - at_most} more"
