import uuid
from enum import StrEnum
from typing import Any, Literal

from pydantic import Field

from opengrade_app.evaluators.verdict import Label
from opengrade_app.gate.policy import Policy
from opengrade_app.schemas import Input, Name, View


class ReleaseCheck(Input):
    experiment_id: Name
    baseline_experiment_id: Name | None = Field(
        default=None, description="By default, the experiment's own baseline"
    )
    policy: Policy


class CheckStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    # The rule could not be checked, which fails the gate.
    UNAVAILABLE = "unavailable"
    # The rule does not apply here, which neither passes nor fails it.
    SKIPPED = "skipped"


class FailingItem(View):
    dataset_item_id: uuid.UUID
    input: Any
    candidate_label: Label | None
    baseline_label: Label | None


class Check(View):
    metric: str = Field(description="The check's name, such as `correctness.min`")
    status: CheckStatus
    actual: float | None = None
    threshold: float | None = None
    reason: str
    items: list[FailingItem] = Field(default=[], description="The first few; `actual` counts all")


class GateResult(View):
    status: Literal["passed", "failed"]
    summary: str
    experiment_id: uuid.UUID
    experiment_name: str
    baseline_experiment_id: uuid.UUID | None
    baseline_name: str | None
    checks: list[Check]
