"""A page of one experiment's items, each with its outputs and scores."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from opengrade_app.comparison.wording import amount
from opengrade_app.db.engine import call
from opengrade_app.evaluators.verdict import Label
from opengrade_app.experiments.browse_schemas import ScoredItem, ScoredItemListing, ScoredRepeat
from opengrade_app.experiments.run_schemas import SummaryRow
from opengrade_app.experiments.scored_items import list_scored_items
from state.address import Address
from state.content import Reader, Text
from state.frame import read_form
from state.parts import Badge, Choice, Option, Paging, choices, numbered_paging
from state.results import LABELS, Output, Question, name_of, output_of, question_of

_PAGE_SIZE = 20
_REPEATS_SHOWN = 5
_FILTERS = {"": "All", "FAIL": "Fail", "PASS": "Pass", "ERROR": "Error", "SKIPPED": "Skipped"}
_ORDERS = {"position": "As in the dataset", "worst": "Worst first", "best": "Best first"}


@dataclass(frozen=True, kw_only=True)
class Mark:
    metric: str
    label: Badge
    score: str
    explanation: Text
    is_open: bool


@dataclass(frozen=True, kw_only=True)
class Attempt:
    title: str
    output: Output
    marks: list[Mark]


@dataclass(frozen=True, kw_only=True)
class ScoredRow:
    question: Question
    attempts: list[Attempt]
    note: str


@dataclass(frozen=True, kw_only=True)
class ScoredItems:
    metric: str = ""
    metrics: list[Option] = field(default_factory=list)
    filters: list[Choice] = field(default_factory=list)
    order: str = ""
    orders: list[Option] = field(default_factory=list)
    search: str = ""
    score_range: str = ""
    any_score_href: str = ""
    rows: list[ScoredRow] = field(default_factory=list)
    paging: Paging = field(default_factory=Paging)


async def read_scored_items(
    address: Address, home: str, experiment_id: uuid.UUID, scores: Sequence[SummaryRow]
) -> ScoredItems:
    by_name = {name_of(score): score for score in scores}
    metric = address.choice("metric", "", *by_name)
    filters = _FILTERS | ({"flaky": "Flaky"} if any(s.n_repeats > 1 for s in scores) else {})
    show = address.choice("show", *filters)
    wanted = {
        "limit": _PAGE_SIZE,
        "offset": (address.page_number - 1) * _PAGE_SIZE,
        "sort": address.choice("order", *_ORDERS),
        **{name: address.get(name) for name in ("search", "score_from", "score_below")},
        **({"flaky": True} if show == "flaky" else {"label": show}),
    }
    if metric:
        wanted |= {"evaluator": by_name[metric].evaluator_name, "metric": by_name[metric].metric}
    listing = read_form(ScoredItemListing, wanted)
    page = await call(list_scored_items, experiment_id, listing)
    bounds = (("from", listing.score_from), ("below", listing.score_below))
    return ScoredItems(
        metric=metric,
        metrics=[Option(label=name or "All", value=name) for name in ("", *by_name)],
        filters=choices(address, "show", filters),
        order=listing.sort,
        orders=[Option(label=label, value=value) for value, label in _ORDERS.items()],
        search=address.get("search"),
        score_range=" and ".join(f"{word} {amount(at)}" for word, at in bounds if at is not None),
        any_score_href=address.refined({"score_from": None, "score_below": None}),
        rows=[_row(Reader(address), home, item, metric, listing.label) for item in page.items],
        paging=numbered_paging(address, page_size=_PAGE_SIZE, total=page.total, anchor="#items"),
    )


def _row(read: Reader, home: str, item: ScoredItem, metric: str, label: Label | None) -> ScoredRow:
    def marks(repeat: ScoredRepeat) -> list[Mark]:
        return [
            Mark(
                metric=name_of(result),
                label=LABELS[result.label],
                score=result.text_value or "" if result.score is None else amount(result.score),
                explanation=read.text(result.explanation),
                is_open=bool(metric) or result.label in (Label.FAIL, Label.ERROR),
            )
            for result in repeat.scores
            if metric in ("", name_of(result))
        ]

    def is_sought(repeat: ScoredRepeat) -> bool:
        results = (each for each in repeat.scores if metric in ("", name_of(each)))
        return any(each.label == (label or Label.FAIL) for each in results)

    n_repeats = len(item.repeats)
    shown = sorted(item.repeats, key=is_sought, reverse=True)[:_REPEATS_SHOWN]
    return ScoredRow(
        question=question_of(read, item),
        attempts=[
            Attempt(
                title=f"Repeat {repeat.repeat}" if n_repeats > 1 else "",
                output=output_of(read, home, repeat),
                marks=marks(repeat),
            )
            for repeat in sorted(shown, key=lambda repeat: repeat.repeat)
        ],
        note=f"{len(shown)} of {n_repeats} repeats. The export has them all."
        if len(shown) < n_repeats
        else "",
    )
