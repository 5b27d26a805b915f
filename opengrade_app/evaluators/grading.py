"""What every kind of evaluator has in common: a config that can grade a batch of samples."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, ClassVar, Protocol

from pydantic import ConfigDict

from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.verdict import Label, Metric
from opengrade_app.llm.occasion import UNRECORDED, Occasion
from opengrade_app.schemas import Input


class EvaluatorType(StrEnum):
    DETERMINISTIC = "deterministic"
    LLM_JUDGE = "llm_judge"
    CUSTOM = "custom"


@dataclass(frozen=True, slots=True)
class Outcome:
    """One metric of one sample. ERROR and SKIPPED have no value; a diagnostic has no label."""

    metric: str
    value: float | None
    label: Label | None
    explanation: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    # In place of a value, for a metric whose answer is a category.
    text_value: str | None = None


class Grader(Protocol):
    def grade(self, samples: Sequence[Sample]) -> list[list[Outcome]]:
        """One list a sample, one outcome a metric. No sample makes it raise."""
        ...


class Kind(Input):
    """The config of one kind of evaluator. Its title, docstring and fields describe its form."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True, defer_build=True)

    kind: ClassVar[str]
    type: ClassVar[EvaluatorType]
    group: ClassVar[str]

    @abstractmethod
    def metrics(self, name: str) -> list[Metric]:
        """The metrics of an evaluator that has this config and name."""

    @abstractmethod
    def grader(self, name: str, occasion: Occasion = UNRECORDED) -> Grader:
        """The occasion matters only to kinds that call a model."""
