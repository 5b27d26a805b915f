"""The rows of the trace table, and the filters that only the table heeds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opengrade_app.monitoring.trace_schemas import ScoredSummary
from state import figures, links
from state.address import Address
from state.content import brief
from state.parts import Badge, Option
from state.scores_panel import marks

STATUSES = {"": "All", "error": "Errors", "ok": "OK"}
FILTERS = {
    "name": "Name",
    "user_id": "User",
    "session_id": "Session",
    "tag": "Tag",
    "metadata": "Metadata",
    "failed_score": "Failed",
    "needs_review": "Needs review",
}
_ONE_TO_A_LINE = ("tag", "metadata")
_SHOWN_SCORES = 2


@dataclass(frozen=True, kw_only=True)
class TraceRow:
    id: str
    href: str
    name: str
    started: str
    input: str
    output: str
    status: Badge
    scores: list[Badge]
    more_scores: str
    duration: str
    tokens: str
    cost: str


def trace_filter(address: Address) -> dict[str, Any]:
    """The table's own filters, as the API names them."""
    wanted: dict[str, Any] = {name: address.get(name) for name in (*FILTERS, "search")}
    wanted |= {name: _lines(wanted[name]) for name in _ONE_TO_A_LINE}
    wanted["status"] = address.choice("status", *STATUSES)
    wanted["score_source"] = wanted["failed_score"] and address.get("score_source")
    wanted["needs_review"] = bool(wanted["needs_review"])
    return {name: value for name, value in wanted.items() if value} | {"production_only": True}


def chips(address: Address) -> list[Option]:
    """Each filter in force, with a link that lifts it."""

    def chip(name: str, label: str) -> Option:
        value = brief(", ".join(_lines(address.get(name))), 60)
        lifted: Mapping[str, None] = dict.fromkeys(
            [name, "score_source"] if name == "failed_score" else [name]
        )
        return Option(
            label=label if name == "needs_review" else f"{label}: {value}",
            value=address.refined(lifted),
        )

    return [chip(name, label) for name, label in FILTERS.items() if address.get(name)]


def trace_row(home: str, trace: ScoredSummary) -> TraceRow:
    scores = marks(trace.scores)
    return TraceRow(
        id=trace.trace_id,
        href=links.trace(home, trace.trace_id),
        name=trace.name or "Unnamed",
        started=trace.start_time.isoformat(),
        input=trace.input or "",
        output=trace.output or "",
        status=status_badge(trace.status),
        scores=scores[:_SHOWN_SCORES],
        more_scores=f"+{len(scores) - _SHOWN_SCORES}" if scores[_SHOWN_SCORES:] else "",
        duration=figures.duration(trace.duration_ms),
        tokens=figures.compact(trace.total_tokens),
        cost=figures.cost(trace.cost_usd, trace.n_unpriced),
    )


def status_badge(status: str) -> Badge:
    return Badge(label="Error", tone="bad") if status == "error" else Badge(label="OK")


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]
