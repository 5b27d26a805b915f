"""What a gate answers."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self


@dataclass(frozen=True, kw_only=True)
class FailingItem:
    dataset_item_id: str
    input: Any
    candidate_label: str | None
    baseline_label: str | None


@dataclass(frozen=True, kw_only=True)
class Check:
    metric: str
    status: Literal["passed", "failed", "unavailable", "skipped"]
    reason: str
    actual: float | None = None
    threshold: float | None = None
    items: list[FailingItem] = field(default_factory=list)

    @property
    def blocks(self) -> bool:
        return self.status not in ("passed", "skipped")


@dataclass(frozen=True, kw_only=True)
class GateResult:
    """The status is `error` when the gate could not be run, and `summary` then says why."""

    status: Literal["passed", "failed", "error"]
    summary: str
    experiment_id: str | None = None
    experiment_name: str | None = None
    experiment_version: str | None = None
    baseline_experiment_id: str | None = None
    baseline_name: str | None = None
    baseline_version: str | None = None
    checks: list[Check] = field(default_factory=list)
    # The page of the comparison or, without a baseline, of the experiment.
    url: str | None = None

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @classmethod
    def from_json(cls, answer: dict[str, Any]) -> Self:
        checks = [
            from_answer(
                Check, check, items=[from_answer(FailingItem, item) for item in check["items"]]
            )
            for check in answer["checks"]
        ]
        return from_answer(cls, answer, checks=checks)


def from_answer(kind: Any, answer: dict[str, Any], **parts: Any) -> Any:
    """Fields that a newer server adds are left out."""
    known = answer | parts
    return kind(**{each.name: known[each.name] for each in fields(kind) if each.name in known})
