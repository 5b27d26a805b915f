"""A page of a comparison's items, side by side."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from opengrade_app.comparison.items import compare_items
from opengrade_app.comparison.schemas import (
    Comparison,
    ItemComparison,
    ItemQuery,
    ItemSide,
    MetricComparison,
    Status,
)
from opengrade_app.comparison.wording import amount
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid
from state.address import Address
from state.content import Reader, Text
from state.diff import Diff, diff_of
from state.parts import Badge, Choice, Paging, choices, numbered_paging
from state.results import LABELS, Output, Question, output_of, question_of

_PAGE_SIZE = 20
_CHANGES = {Status.REGRESSION: "worse", Status.IMPROVED: "better"}


@dataclass(frozen=True, kw_only=True)
class Side:
    label: Badge
    score: str
    change: str
    explanation: Text
    output: Output


@dataclass(frozen=True, kw_only=True)
class ItemRow:
    question: Question
    baseline: Side
    candidate: Side
    diff: Diff


@dataclass(frozen=True, kw_only=True)
class ComparedItems:
    changes: list[Choice] = field(default_factory=list)
    views: list[Choice] = field(default_factory=list)
    shows_diffs: bool = False
    slice: str = ""
    whole_href: str = ""
    rows: list[ItemRow] = field(default_factory=list)
    why_no_rows: str = ""
    paging: Paging = field(default_factory=Paging)
    export_href: str = ""


def api_path(comparison: Comparison) -> str:
    candidate, baseline = comparison.experiment_id, comparison.baseline_experiment_id
    return f"/api/v1/experiments/{candidate}/compare/{baseline}"


async def read_compared_items(
    address: Address, home: str, comparison: Comparison, metric: MetricComparison
) -> ComparedItems:
    counts, key = _change_counts(metric), address.get("group_by") or None
    labels = {"": "All"} | {change: change.capitalize() for change in counts}
    # A value may be the empty text, which an address cannot tell from none.
    group = "" if address.get("blank") else address.get("group") or None
    wanted = {
        "metric": metric.name,
        "change": address.choice("change", *labels) or None,
        "group_by": key,
        "group": group if key else None,
    }
    window = {"limit": _PAGE_SIZE, "offset": (address.page_number - 1) * _PAGE_SIZE}
    pair = comparison.experiment_id, comparison.baseline_experiment_id
    try:
        page = await call(compare_items, *pair, ItemQuery.model_validate(wanted | window))
    except Invalid as refusal:
        return ComparedItems(why_no_rows=str(refusal))
    shows_diffs = address.get("view") == "diff"
    query = urlencode({name: value for name, value in wanted.items() if value is not None})
    return ComparedItems(
        # The counts are of the whole dataset.
        changes=choices(address, "change", labels, None if key else counts),
        views=[
            Choice(label=label, href=address.changed({"view": view}), is_current=is_current)
            for label, view, is_current in (
                ("Text", None, not shows_diffs),
                ("Word diff", "diff", shows_diffs),
            )
        ],
        shows_diffs=shows_diffs,
        slice=f"{key} is {slice_name(group)}" if key else "",
        whole_href=address.refined({"group_by": None, "group": None, "blank": None}),
        rows=[_row(Reader(address), home, item, shows_diffs) for item in page.items],
        why_no_rows="There are no such items.",
        paging=numbered_paging(address, page_size=_PAGE_SIZE, total=page.total, anchor="#items"),
        export_href=f"{api_path(comparison)}/items/export?{query}&format=",
    )


def slice_name(value: str | None) -> str:
    return "(not set)" if value is None else value or "(empty)"


def _change_counts(metric: MetricComparison) -> dict[str, int]:
    counts = {"broken": metric.n_broken, "fixed": metric.n_fixed}
    # For a score that is only ever pass or fail, these would be the same two lists again.
    if (metric.n_worse, metric.n_better) != (metric.n_broken, metric.n_fixed):
        counts |= {"worse": metric.n_worse, "better": metric.n_better}
    return counts | {"tied": metric.n_tied}


def _row(read: Reader, home: str, item: ItemComparison, with_diff: bool) -> ItemRow:
    def side(shown: ItemSide, change: str = "") -> Side:
        return Side(
            label=LABELS[shown.label],
            score="" if shown.score is None else amount(shown.score),
            change=change,
            explanation=read.text(shown.explanation),
            output=output_of(read, home, shown),
        )

    change = _CHANGES.get(item.status)
    moved = f"{change} by {amount(abs(item.delta))}" if change and item.delta else ""
    outputs = item.baseline.actual_output, item.candidate.actual_output
    return ItemRow(
        question=question_of(read, item),
        baseline=side(item.baseline),
        candidate=side(item.candidate, moved),
        diff=diff_of(*outputs) if with_diff else Diff(),
    )
