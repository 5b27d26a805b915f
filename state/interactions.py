"""The list of live interactions."""

from dataclasses import dataclass
from datetime import UTC, datetime

import reflex as rx

from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.verdict import Label
from opengrade_app.live.listing import count_interactions, has_interactions, list_interactions
from opengrade_app.live.schemas import (
    InteractionCounts,
    InteractionFilter,
    InteractionView,
    JudgeStatus,
)
from state import figures, links, snippets
from state.address import Address
from state.content import brief
from state.frame import FrameState, PageState
from state.parts import Badge, Choice, Option, Paging, choices
from state.results import LABELS
from state.scores_panel import marks
from state.traffic import RANGES

_PAGE_SIZE = 50
_WAITING = (JudgeStatus.PENDING, JudgeStatus.RUNNING)
_STATUSES = {
    JudgeStatus.PENDING: Badge(label="Waiting", tone="busy"),
    JudgeStatus.RUNNING: Badge(label="Scoring", tone="busy"),
    JudgeStatus.DONE: Badge(label="Done"),
    JudgeStatus.ERROR: LABELS[Label.ERROR],
}
_STATUS_OPTIONS = [
    Option(label="Any"),
    *(Option(label=shown.label, value=status.value) for status, shown in _STATUSES.items()),
]


@dataclass(frozen=True, kw_only=True)
class InteractionRow:
    href: str
    question: str
    answer: str
    received: str
    marks: list[Badge]
    status: Badge


class InteractionsState(PageState, FrameState):
    connect_code: rx.Field[str] = rx.field("")
    """Set while the project has no interactions."""
    sentence: rx.Field[str] = rx.field("")
    ranges: rx.Field[list[Choice]] = rx.field(default_factory=list)
    exact_bounds: rx.Field[list[str]] = rx.field(default_factory=list)
    verdicts: rx.Field[list[Choice]] = rx.field(default_factory=list)
    statuses: rx.Field[list[Option]] = rx.field(default_factory=_STATUS_OPTIONS.copy)
    status: rx.Field[str] = rx.field("")
    search: rx.Field[str] = rx.field("")
    pair: rx.Field[str] = rx.field("")
    warnings: rx.Field[list[str]] = rx.field(default_factory=list)
    rows: rx.Field[list[InteractionRow]] = rx.field(default_factory=list)
    advice: rx.Field[str] = rx.field("")
    """What to do if there are no rows."""
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)
    is_waiting: rx.Field[bool] = rx.field(False)

    async def _show(self, address: Address) -> None:
        has_any = await call(has_interactions, self._project_id)
        self.connect_code = (
            "" if has_any else snippets.log_an_interaction(address, self._project_id)
        )
        if not has_any:
            return
        self.status = address.choice("scoring", "", *JudgeStatus)
        self.search, self.pair = address.get("search"), address.get("metadata").strip()
        self.verdicts = choices(address, "failed", {"": "All", "1": "Failed"})
        self.advice = "Try other words, or a longer stretch of time."
        try:
            await self._show_rows(address)
        except Invalid as error:
            # A filter that is mistyped stays on screen, to be corrected.
            self.rows, self.advice = [], str(error)

    async def _show_rows(self, address: Address) -> None:
        offset = (address.page_number - 1) * _PAGE_SIZE
        period = self._period(address)
        counts = await call(
            count_interactions, self._project_id, InteractionFilter.model_validate(period)
        )
        self.sentence = _sentence(counts)
        wanted = InteractionFilter.model_validate(
            {
                **period,
                "judge_status": self.status or None,
                "search": self.search,
                "metadata": [self.pair] if self.pair else [],
                "failed_only": address.get("failed") == "1",
                "limit": _PAGE_SIZE,
                "offset": offset,
            }
        )
        page = await call(list_interactions, self._project_id, wanted)
        self.rows = [_row(self.project.href, each) for each in page.items]
        self.is_waiting = any(each.judge_status in _WAITING for each in page.items)
        self.warnings = [
            f"{warning.kind}: {detail['message']}"
            for warning in page.judge_warnings
            for detail in warning.warning_detail.values()
        ]
        number = address.page_number
        self.paging = Paging(
            summary=f"{offset + 1:,}–{offset + len(page.items):,}, newest first",
            back=address.changed({"page": number - 1}) if offset else "",
            forward=address.changed({"page": number + 1}) if page.next_offset else "",
        )

    def _period(self, address: Address) -> dict[str, object]:
        exact = {name: address.get(name) for name in ("since", "until") if address.get(name)}
        key = "" if exact else address.choice("range", "all", *RANGES)
        self.ranges = [
            Choice(
                label=option.label,
                href=address.refined({"range": each, "since": None, "until": None}),
                is_current=each == key,
            )
            for each, option in RANGES.items()
        ]
        length = RANGES[key].length if key else None
        bounds = InteractionFilter.model_validate(exact).model_dump(include=set(exact))
        self.exact_bounds = [bound.isoformat() for bound in bounds.values()]
        return {"since": datetime.now(UTC) - length} if length else bounds


def _sentence(counts: InteractionCounts) -> str:
    """About the stretch of time, whatever else the list is narrowed by."""
    if not counts.n_interactions:
        return "No interactions arrived in this stretch of time."
    total = figures.counted(counts.n_interactions, "interaction")
    share = figures.percent(counts.n_failed / counts.n_interactions)
    said = [f"{counts.n_failed:,} of {total} ({share}) failed a check."]
    if counts.n_errors:
        said.append(f"A grader gave no verdict on {counts.n_errors:,}.")
    if counts.n_waiting:
        said.append(f"Scoring has {counts.n_waiting:,} to go.")
    return " ".join(said)


def _row(home: str, interaction: InteractionView) -> InteractionRow:
    return InteractionRow(
        href=links.interaction(home, interaction.id),
        question=brief(interaction.question),
        answer=brief(interaction.answer),
        received=interaction.created_at.isoformat(),
        marks=marks([*interaction.scores, *interaction.trace_scores]),
        status=_STATUSES[interaction.judge_status],
    )
