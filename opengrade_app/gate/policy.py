"""The rules that a release must meet."""

import difflib
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)

from opengrade_app import limits
from opengrade_app.errors import Invalid, PastLimit, Unprocessable
from opengrade_app.experiments.tracking import check_metric_key
from opengrade_app.schemas import Input, Name, is_too_long
from opengrade_app.stats.corrections import Correction
from opengrade_app.stats.paired import MIN_PAIRS


def _not_a_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    return value


Number = Annotated[float, BeforeValidator(_not_a_boolean)]
Size = Annotated[float, Field(ge=0), BeforeValidator(_not_a_boolean)]
Count = Annotated[int, Field(ge=0, le=2**31), BeforeValidator(_not_a_boolean)]
Names = Annotated[list[Name], Field(min_length=1, max_length=limits.POLICY_RULES)]
CountsByName = Annotated[dict[Name, Count], Field(min_length=1, max_length=limits.POLICY_RULES)]


class Rule(Input):
    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, given: Any) -> Any:
        keys = ", ".join(cls.model_fields)
        if not isinstance(given, dict | cls):
            raise ValueError(f"A rule is an object with some of the keys {keys}")
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"'{key:.40}' is not one of its keys: {keys}")
        return given


class Limits(Rule):
    """A rule made of bounds alone, which checks nothing without one."""

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.model_dump(exclude_none=True):
            raise ValueError(f"The rule needs {' or '.join(type(self).model_fields)}")
        return self


class Bounds(Limits):
    min: Number | None = None
    max: Number | None = None

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("Its min is above its max")
        return self


class LoggedMetricRule(Bounds):
    max_increase: Size | None = None
    max_decrease: Size | None = None
    max_increase_pct: Size | None = None
    max_decrease_pct: Size | None = None

    @property
    def relative_bounds(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True, exclude={"min", "max"})


class LatencyRule(Limits):
    p95_max_ms: Size | None = None
    max_increase_pct: Size | None = None


class CostRule(Limits):
    max_per_request_usd: Size | None = Field(default=None, description="A bound on the mean")
    max_increase_pct: Size | None = None


class RegressionRule(Rule):
    metrics: Names | None = Field(default=None, description="By default, all with a verdict")
    max_delta: Number | None = Field(default=None, description="A floor: -0.05 allows 0.05 worse")
    allow_insufficient_n: bool = False
    correction: Correction = Correction.NONE
    max_new_failures: Count | CountsByName | None = None
    max_detectable_delta: Annotated[Number, Field(gt=0)] | None = None
    non_inferiority_margin: Size | None = None


class CriticalRule(Rule):
    by: Name = "critical"
    metrics: Names | None = Field(default=None, description="By default, all with a verdict")
    max_failures: Count = 0


class GroupsRule(Rule):
    by: Name
    min_items: Count = MIN_PAIRS
    metrics: Names | None = Field(default=None, description="By default, all that have a rule")
    max_delta: Number | None = Field(default=None, description="In place of the regression floor")


class Policy(Input):
    """Any other key is the name of a metric or an evaluator, and bounds its mean."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Bounds]  # pyright: ignore[reportIncompatibleVariableOverride]

    regression: RegressionRule | None = None
    latency: LatencyRule | None = None
    cost: CostRule | None = None
    experiment_metrics: dict[str, LoggedMetricRule] | None = Field(
        default=None, min_length=1, max_length=limits.POLICY_RULES
    )
    critical: CriticalRule | None = None
    groups: GroupsRule | None = None

    @property
    def mean_bounds(self) -> dict[str, Bounds]:
        return self.__pydantic_extra__

    @property
    def compares_usage(self) -> bool:
        return any(rule and rule.max_increase_pct is not None for rule in (self.latency, self.cost))

    @property
    def needs_baseline(self) -> bool:
        return bool(
            self.regression
            or (self.groups and self.groups.max_delta is not None)
            or self.compares_usage
            or any(rule.relative_bounds for rule in (self.experiment_metrics or {}).values())
        )

    @model_validator(mode="wrap")
    @classmethod
    def _refuse_in_one_sentence(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(given, dict) and len(given) > limits.POLICY_RULES:
            raise PastLimit(f"A policy holds at most {limits.POLICY_RULES:,} rules.")
        try:
            policy = validate(given)
        except ValidationError as error:
            raise _refusal(error) from None
        for key in policy.experiment_metrics or ():
            check_metric_key(key)
        repeatable = policy.mean_bounds or policy.regression or policy.latency or policy.cost
        if policy.groups and policy.groups.max_delta is None and not repeatable:
            raise Invalid("policy.groups has no rule to repeat. Add one, or give it a max_delta.")
        if not (repeatable or policy.groups or policy.critical or policy.experiment_metrics):
            raise Invalid('The policy has no rules. Add one, such as "regression": {}.')
        return policy


def _refusal(error: ValidationError) -> Invalid | Unprocessable:
    # Of a union's members, the one that got furthest is the one that was meant.
    problem = max(error.errors(), key=lambda each: len(each["loc"]))
    # A union adds the names of its types to the path.
    path = [str(part)[: limits.NAME_CHARACTERS] for part in problem["loc"] if "[" not in str(part)]
    message = f"{'.'.join(['policy', *path])}: {problem['msg'].removeprefix('Value error, ')}."
    if path and path[0] not in Policy.model_fields:
        meant = difflib.get_close_matches(path[0], Policy.model_fields, n=1, cutoff=0.75)
        message += f" Did you mean '{meant[0]}'?" if meant else ""
    if is_too_long(problem):
        return PastLimit(message)
    lacks_bounds = len(path) == 2 and path[0] == "experiment_metrics" and problem["input"] == {}
    return Unprocessable(message) if lacks_bounds else Invalid(message)
