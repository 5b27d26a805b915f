"""A judge turns a sample into one model request, and a good reply into outcomes.

Whatever else happens to the request is decided here, once, and is never a score.
"""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from opengrade_app.evaluators.checks.base import NO_OUTPUT, NoOutput, Skip, clip
from opengrade_app.evaluators.grading import EvaluatorType, Grader, Kind, Outcome
from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.verdict import Label, Metric
from opengrade_app.llm.calls import call_models, current_connection
from opengrade_app.llm.connection import Connection
from opengrade_app.llm.exchange import Reply, Request, Status
from opengrade_app.llm.occasion import UNRECORDED, Occasion
from opengrade_app.schemas import Name

# Goes up when the wording of any built-in prompt changes, since scores then shift.
PROMPT_VERSION = "1"
OUTPUT_INVALID = "judge_output_invalid"
_NOT_ASKED = (Status.NO_MODEL, Status.OVER_BUDGET, Status.CANCELLED)
_KEPT_REPLY_CHARACTERS = 2000


class Hopeless(Exception):
    """The sample gets the worst score, for this reason, with no need to ask."""


@dataclass(frozen=True, slots=True)
class Task:
    """`read` makes an outcome for each metric from the value of a good reply."""

    request: Request
    read: Callable[[Any], list[Outcome]]


class Judge(Kind):
    type: ClassVar[EvaluatorType] = EvaluatorType.LLM_JUDGE
    group: ClassVar[str] = "Model judges"

    model: Name | None = Field(default=None, description="By default, the one in Settings.")

    @abstractmethod
    def task(self, metrics: Sequence[Metric], sample: Sample, *, writes_text: bool) -> Task:
        """Raises `Skip`, `NoOutput` or `Hopeless`. System One takes only typed questions."""

    def worst_value(self, metric: Metric) -> float | None:
        return 0.0

    def system_prompt(self) -> str | None:
        """What a chat model is told, where that is the same for every sample."""
        return None

    def grader(self, name: str, occasion: Occasion = UNRECORDED) -> Grader:
        return JudgeGrader(self, self.metrics(name), occasion)

    def prepare(
        self, metrics: Sequence[Metric], sample: Sample, connection: Connection
    ) -> Task | list[Outcome]:
        """What to ask about a sample, or its outcomes if there is nothing to ask."""
        try:
            if sample.failure is not None:
                raise Hopeless(f"The application failed: {clip(sample.failure, 300)}")
            task = self.task(metrics, sample, writes_text=connection.writes_text)
        except Skip as reason:
            return _unscored(metrics, Label.SKIPPED, str(reason), {})
        except (NoOutput, Hopeless) as reason:
            explanation = str(reason) or NO_OUTPUT
            return [Outcome(m.name, self.worst_value(m), Label.FAIL, explanation) for m in metrics]
        request = dataclasses.replace(task.request, model=self.model, subject=sample.subject)
        return Task(request, task.read)


@dataclass(frozen=True)
class JudgeGrader:
    judge: Judge
    metrics: Sequence[Metric]
    occasion: Occasion
    # By default, read from the database for each batch.
    connection: Connection | None = None

    def grade(self, samples: Sequence[Sample]) -> list[list[Outcome]]:
        connection = self.connection or current_connection()
        model = self.judge.model or self.occasion.model or connection.options.model
        # Failed samples too, or they alone would make up the mean.
        if problem := connection.problem(model):
            skipped = _unscored(self.metrics, Label.SKIPPED, problem, {"reason": Status.NO_MODEL})
            return [skipped] * len(samples)
        prepared = [self.judge.prepare(self.metrics, sample, connection) for sample in samples]
        requests = [task.request for task in prepared if isinstance(task, Task)]
        replies = iter(call_models(requests, self.occasion, connection))
        return [
            self._outcomes(task, next(replies)) if isinstance(task, Task) else task
            for task in prepared
        ]

    def _outcomes(self, task: Task, reply: Reply) -> list[Outcome]:
        error = reply.error or ""
        if reply.status in _NOT_ASKED:
            return _unscored(self.metrics, Label.SKIPPED, error, {"reason": reply.status})
        about = {
            "judgment_id": reply.judgment_id and str(reply.judgment_id),
            "model": reply.model,
            "method": self.judge.kind,
            "prompt_version": PROMPT_VERSION,
            "cached": reply.is_cached,
        }
        if reply.status == Status.OK:
            return [
                dataclasses.replace(outcome, metadata={**outcome.metadata, **about})
                for outcome in task.read(reply.value)
            ]
        about["reason"] = OUTPUT_INVALID if reply.status == Status.INVALID else reply.status
        if reply.status == Status.INVALID:
            error = f"The judge's reply could not be read. {error}"
        if reply.text:
            about["reply"] = clip(reply.text, _KEPT_REPLY_CHARACTERS)
            error += f" It said: “{clip(reply.text, 300)}”"
        return _unscored(self.metrics, Label.ERROR, error, about)


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def input_of(sample: Sample) -> Any:
    if is_blank(sample.input):
        raise Skip("There is no input.")
    return sample.input


def answer_of(sample: Sample) -> Any:
    if is_blank(sample.output):
        raise NoOutput
    return sample.output


def documents_of(sample: Sample) -> list[str]:
    """Empty when a search found nothing."""
    if sample.documents is None:
        raise Skip("No retrieved documents were recorded.")
    texts = [document.text for document in sample.documents]
    if texts and not any(texts):
        raise Skip("The retrieved documents have no text.")
    return texts


def _unscored(
    metrics: Sequence[Metric], label: Label, explanation: str, metadata: dict[str, Any]
) -> list[Outcome]:
    return [Outcome(metric.name, None, label, explanation, metadata) for metric in metrics]
