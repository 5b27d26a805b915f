"""An experiment's items, each with its outputs and current scores."""

import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Float,
    Subquery,
    Uuid,
    and_,
    false,
    func,
    literal,
    null,
    select,
    true,
    union_all,
)
from sqlmodel import Session, col

from opengrade_app.datasets.items import holds_text, read_items
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.datasets.schemas import ItemView
from opengrade_app.db.bulk import among
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.verdict import Direction, Label
from opengrade_app.experiments.browse_schemas import (
    ItemResult,
    ScoredItem,
    ScoredItemListing,
    ScoredItemPage,
    ScoredRepeat,
)
from opengrade_app.experiments.results import load_answers, select_runs
from opengrade_app.experiments.run_schemas import MetricTotals, RunView
from opengrade_app.experiments.runs import RESULT_COLUMNS
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.experiments.service import get_experiment
from opengrade_app.experiments.totals import per_item
from opengrade_app.schemas import Window
from opengrade_app.scores.models import Score
from opengrade_app.scores.sums import pass_share

_COUNT_OF = {
    Label.PASS: "passes",
    Label.FAIL: "fails",
    Label.ERROR: "errors",
    Label.SKIPPED: "skips",
}


def list_scored_items(
    session: Session,
    experiment_id: uuid.UUID | str,
    listing: ScoredItemListing,
    *,
    project_id: uuid.UUID | None = None,
) -> ScoredItemPage:
    experiment = get_experiment(session, experiment_id, project_id=project_id)
    runs = select_runs(session, experiment)
    matching = _matching(experiment, runs, listing)
    order = (matching.c.rank.asc().nulls_last(), matching.c.position)
    page = select(matching.c.id).order_by(*order).offset(listing.offset).limit(listing.limit)
    ids = session.scalars(page).all()
    found = read_items(session, experiment.dataset_id, Window(), among(DatasetItem.id, ids))
    place = {item_id: index for index, item_id in enumerate(ids)}
    items = with_scores(session, experiment, runs, sorted(found, key=lambda item: place[item.id]))
    total = session.execute(select(func.count()).select_from(matching)).scalar_one()
    return ScoredItemPage(items=items, total=total)


def with_scores(
    session: Session, experiment: ExperimentView, runs: Sequence[RunView], items: Sequence[ItemView]
) -> list[ScoredItem]:
    ids = [item.id for item in items]
    repeats: dict[uuid.UUID, dict[int, ScoredRepeat]] = defaultdict(dict)
    for answer in load_answers(session, experiment, ids):
        repeats[answer.item_id][answer.repeat] = ScoredRepeat(
            repeat=answer.repeat,
            actual_output=answer.sample.output,
            context=answer.context,
            error=answer.sample.failure,
            trace_id=answer.trace_id,
        )
    for result in _results(session, runs, ids):
        of_item = repeats[result.dataset_item_id]
        # A client can score a repeat whose output it never sent.
        if result.repeat not in of_item:
            of_item[result.repeat] = ScoredRepeat(repeat=result.repeat)
        of_item[result.repeat].scores.append(result)
    return [
        ScoredItem(
            **dict(item),
            dataset_item_id=item.id,
            repeats=[repeats[item.id][number] for number in sorted(repeats[item.id])],
        )
        for item in items
    ]


def _results(
    session: Session, runs: Sequence[RunView], item_ids: Sequence[uuid.UUID]
) -> Iterator[ItemResult]:
    """By evaluator and metric. Asking item by item keeps to the index, whatever the statistics."""
    wanted = func.unnest(literal(item_ids, ARRAY(Uuid))).table_valued("id").render_derived()
    for run in runs:
        scores = select(*RESULT_COLUMNS).where(
            col(Score.run_id) == run.id, col(Score.dataset_item_id) == wanted.c.id
        )
        of_item = scores.order_by(col(Score.name)).lateral()
        rows = session.execute(select(of_item).select_from(wanted.join(of_item, true())))
        fields = tuple(rows.keys())
        for row in rows:
            yield ItemResult(
                **dict(zip(fields, row, strict=True)), evaluator_name=run.evaluator_name
            )


def _matching(
    experiment: ExperimentView, runs: Sequence[RunView], listing: ScoredItemListing
) -> Subquery:
    """The id, position and rank of each item that the listing lets through."""
    chosen = _chosen_metrics(runs, listing)
    ours = [col(DatasetItem.dataset_id) == experiment.dataset_id]
    if listing.search:
        ours.append(holds_text(listing.search))
    candidates = select(col(DatasetItem.id), col(DatasetItem.position)).where(*ours)
    in_order = candidates.add_columns(col(DatasetItem.position).label("rank"))
    bounded = listing.score_from is not None or listing.score_below is not None
    filtered = listing.label or listing.flaky or bounded
    if not chosen or (not filtered and listing.sort == "position"):
        return (in_order.where(false()) if filtered else in_order).subquery()

    # Items and scores meet in a GROUP BY, whose cost does not hang on fresh table statistics.
    parts = [candidates.add_columns(null().cast(Float).label("rank"), false().label("hit"))]
    for run, metric in chosen:
        item = per_item(run.id).where(col(Score.name) == metric.metric).subquery().c
        goodness = func.coalesce(
            item.mean if metric.direction == Direction.HIGHER else -item.mean,
            pass_share(item.passes, item.fails),
        )
        rank = -goodness if listing.sort == "best" else goodness
        parts.append(select(item.item_id, null(), rank, and_(true(), *_filters(item, listing))))
    part = union_all(*parts).subquery().c
    position = func.max(part.position)
    rank = position if listing.sort == "position" else func.avg(part.rank)
    query = select(part.id, position.label("position"), rank.label("rank")).group_by(part.id)
    query = query.having(position.is_not(None))
    return (query.having(func.bool_or(part.hit)) if filtered else query).subquery()


def _chosen_metrics(
    runs: Sequence[RunView], listing: ScoredItemListing
) -> list[tuple[RunView, MetricTotals]]:
    every = [(run, metric) for run in runs for metric in run.metrics]
    if listing.evaluator is None and listing.metric is None:
        return every
    for run, metric in every:
        if listing.evaluator in (None, run.evaluator_name) and listing.metric in (
            None,
            metric.metric,
        ):
            return [(run, metric)]
    name = listing.metric or listing.evaluator
    raise Invalid(f"This experiment has no current scores for '{name}'. Evaluate it with that.")


def _filters(item: Any, listing: ScoredItemListing) -> list[ColumnElement[bool]]:
    filters = []
    if listing.label:
        filters.append(item[_COUNT_OF[listing.label]] > 0)
    if listing.flaky:
        filters += [item.passes > 0, item.fails > 0]
    if listing.score_from is not None:
        filters.append(item.mean >= listing.score_from)
    if listing.score_below is not None:
        filters.append(item.mean < listing.score_below)
    return filters
