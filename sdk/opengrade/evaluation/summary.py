"""What `evaluate` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from opengrade.errors import BadConfiguration
from opengrade.reports import one_line
from opengrade.results import GateResult, from_answer

_SHOWN_ERRORS = 3
_STATUS_WORDS = {
    "unchanged": "no clear difference",
    "insufficient_n": "too few pairs",
    "config_mismatch": "the metric has changed",
}


@dataclass(frozen=True, kw_only=True)
class MetricSummary:
    """Each item counts once. An error of the metric's is no score, and is in neither average."""

    mean_score: float | None
    pass_rate: float | None
    n_items: int
    n_scored: int
    n_error: int
    n_skipped: int
    n_flaky: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation:
    experiment_id: str
    name: str
    url: str
    n_items: int
    repeats: int
    scores: dict[str, MetricSummary]
    experiment_metrics: dict[str, float]
    # How often the task failed with each error.
    errors: dict[str, int]
    # The server's paired comparison, when there was a baseline.
    comparison: dict[str, Any] | None = None
    compare_url: str | None = None
    gate: GateResult | None = None
    promoted_to: str | None = None

    @property
    def n_failed(self) -> int:
        return sum(self.errors.values())

    @property
    def passed(self) -> bool:
        if self.gate is None:
            raise BadConfiguration("There was no gate to pass. Give evaluate() a policy.")
        return self.gate.passed

    def __repr__(self) -> str:
        lines = list(self.findings())
        if self.gate:
            blocking = (check for check in self.gate.checks if check.blocks)
            lines += [one_line(self.gate.summary), *(f"- {one_line(c.reason)}" for c in blocking)]
        return "\n".join([*lines, *self.outcome()])

    def findings(self) -> Iterator[str]:
        times = f" × {self.repeats}" if self.repeats > 1 else ""
        items = f"{self.n_items:,} {'item' if self.n_items == 1 else 'items'}"
        yield f"Evaluated {one_line(self.name)} on {items}{times}"
        yield from _aligned(list(self._rows()))
        if self.errors:
            yield f"The task failed in {self.n_failed:,} of {self.n_items * self.repeats:,} runs:"
        for error, count in list(self.errors.items())[:_SHOWN_ERRORS]:
            yield f"  {count:,} × {one_line(error)[:200]}"
        if self.comparison:
            yield f"Verdict: {one_line(self.comparison['verdict']['sentence'])}"

    def outcome(self) -> Iterator[str]:
        if self.promoted_to:
            yield f"Promoted to {one_line(self.promoted_to)}."
        yield f"Results: {self.url}"
        if self.compare_url:
            yield f"Comparison: {self.compare_url}"

    def _rows(self) -> Iterator[tuple[str, ...]]:
        compared = {name_of_row(row): row for row in (self.comparison or {}).get("metrics", ())}
        yield "Metric", "Mean", "Passed", "Scored", "Change (95% interval)" if compared else ""
        for name, score in self.scores.items():
            counts = {"errors": score.n_error, "skipped": score.n_skipped, "flaky": score.n_flaky}
            notes = "".join(f", {count:,} {word}" for word, count in counts.items() if count)
            yield (
                one_line(name),
                "-" if score.mean_score is None else f"{score.mean_score:.3f}",
                "-" if score.pass_rate is None else f"{score.pass_rate:.1%}",
                f"{score.n_scored:,} of {score.n_items:,}{notes}",
                _change(compared[name]) if name in compared else "",
            )


def scores_in(summary: dict[str, Any]) -> dict[str, MetricSummary]:
    return {name_of_row(row): from_answer(MetricSummary, row) for row in summary["evaluators"]}


def name_of_row(row: dict[str, Any]) -> str:
    evaluator, metric = row["evaluator_name"], row["metric"]
    return metric if metric == evaluator else f"{evaluator}.{metric}"


def _change(row: dict[str, Any]) -> str:
    words = _STATUS_WORDS.get(row["status"]) or row["status"]
    if row["paired_delta"] is None:
        return words
    has_interval = row["ci_low"] is not None
    interval = f" ({row['ci_low']:+.3f} to {row['ci_high']:+.3f})" if has_interval else ""
    return f"{row['paired_delta']:+.3f}{interval} {words}"


def _aligned(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield f"  {'  '.join(map(str.ljust, row, widths))}".rstrip()
