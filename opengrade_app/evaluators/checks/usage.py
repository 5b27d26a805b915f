"""Checks on what an answer took: time, tokens, money and tool calls."""

from typing import ClassVar

from pydantic import ConfigDict, Field

from opengrade_app.evaluators.checks.base import Check, Measure, Skip, clip, quote
from opengrade_app.evaluators.sample import Sample


class UsageCheck(Check):
    group: ClassVar[str] = "Usage"


class Latency(UsageCheck):
    """1 when the answer came within the limit."""

    model_config = ConfigDict(title="Latency")
    kind: ClassVar[str] = "latency"

    max_ms: float = Field(
        default=5000.0, ge=0, title="Limit", description="The longest wait, in milliseconds."
    )

    def measure(self, sample: Sample) -> Measure:
        return _within(sample.usage.latency_ms, self.max_ms, "latency_ms", "{:,.10g} ms")


class TokenUsage(UsageCheck):
    """1 when the answer took no more tokens than the limit."""

    model_config = ConfigDict(title="Token usage")
    kind: ClassVar[str] = "token_usage"

    max_tokens: int = Field(
        default=4000,
        ge=0,
        le=2**53,
        title="Limit",
        description="The most tokens, prompt and completion together.",
    )

    def measure(self, sample: Sample) -> Measure:
        tokens = sample.usage.total_tokens
        return _within(tokens, self.max_tokens, "total_tokens", "{:,.10g} tokens")


class Cost(UsageCheck):
    """1 when the answer cost no more than the limit."""

    model_config = ConfigDict(title="Cost")
    kind: ClassVar[str] = "cost"

    max_usd: float = Field(
        default=0.01, ge=0, title="Limit", description="The highest cost, in US dollars."
    )

    def measure(self, sample: Sample) -> Measure:
        return _within(sample.usage.cost_usd, self.max_usd, "cost_usd", "${:,.10g}")


class ToolCallSuccess(UsageCheck):
    """1 when no tool call failed."""

    model_config = ConfigDict(title="Tool call success")
    kind: ClassVar[str] = "tool_call_success"

    def measure(self, sample: Sample) -> Measure:
        calls = [step for step in sample.steps if step.kind == "TOOL"]
        if not calls:
            raise Skip("No tool calls were recorded.")
        failed = [call for call in calls if call.error is not None]
        count = f"{len(failed)} of {len(calls)} tool calls failed"
        if not failed:
            return 1, f"{count}."
        return 0, f"{count}, first {quote(failed[0].name)}: {clip(failed[0].error or '', 200)}"


def _within(figure: float | None, limit: float, field: str, form: str) -> Measure:
    if figure is None:
        raise Skip(f"No {field} was recorded.")
    within = figure <= limit
    side = "within" if within else "over"
    return within, f"{form.format(figure)}, {side} the limit of {form.format(limit)}."
