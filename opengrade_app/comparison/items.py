"""The items of a comparison, side by side and worst first."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlmodel import Session

from opengrade_app.comparison.item_sides import read_item_sides
from opengrade_app.comparison.pairs import Pairs, pair
from opengrade_app.comparison.schemas import (
    Change,
    ComparedItems,
    ItemComparison,
    ItemFilter,
    ItemQuery,
    Status,
)
from opengrade_app.comparison.scores import Rows, find_metrics, full_name, load_groups, load_side
from opengrade_app.comparison.service import get_experiments
from opengrade_app.comparison.wording import listing
from opengrade_app.datasets.items import read_items
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.db.bulk import among
from opengrade_app.errors import Invalid
from opengrade_app.experiments.results import select_runs
from opengrade_app.experiments.run_schemas import RunView
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.schemas import Window
from opengrade_app.stats.intervals import tidy


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """The entries of `pairs` that a filter keeps, in order. It holds no text."""

    candidate: ExperimentView
    baseline: ExperimentView
    pairs: Pairs
    entries: Rows


def compare_items(
    session: Session,
    experiment_id: uuid.UUID | str,
    baseline_id: uuid.UUID | str,
    query: ItemQuery,
    *,
    project_id: uuid.UUID | None = None,
) -> ComparedItems:
    ranking = rank_items(session, experiment_id, baseline_id, query, project_id=project_id)
    scores, total, end = ranking.pairs.candidate, len(ranking.entries), query.offset + query.limit
    return ComparedItems(
        experiment_id=ranking.candidate.id,
        baseline_experiment_id=ranking.baseline.id,
        evaluator_id=scores.run.evaluator_id,
        evaluator_name=scores.run.evaluator_name,
        metric=scores.metric,
        total=total,
        next_offset=end if end < total else None,
        items=read_page(session, ranking, query.offset, end),
    )


def rank_items(
    session: Session,
    experiment_id: uuid.UUID | str,
    baseline_id: uuid.UUID | str,
    wanted: ItemFilter,
    *,
    project_id: uuid.UUID | None = None,
) -> Ranking:
    ours, theirs = get_experiments(session, experiment_id, baseline_id, project_id)
    if ours.dataset_id != theirs.dataset_id:
        raise Invalid("Items are compared only between experiments on the same dataset version.")
    if wanted.group is not None and not wanted.group_by:
        raise Invalid("Give group_by, the metadata key that the group is a value of.")
    our_run, their_run, metric = _choose_metric(
        _current_runs(session, ours, wanted), _current_runs(session, theirs, wanted), wanted.metric
    )
    sides = [load_side(session, ours, [our_run]), load_side(session, theirs, [their_run])]
    if wanted.group_by:
        item_ids = load_groups(session, sides[0], wanted.group_by).get(wanted.group, [])
        sides = [side.split({wanted.group: item_ids})[wanted.group] for side in sides]
    pairs = pair(*(side.metrics[our_run.evaluator_name, metric] for side in sides))
    return Ranking(
        candidate=ours, baseline=theirs, pairs=pairs, entries=_worst_first(pairs, wanted)
    )


def read_page(session: Session, ranking: Ranking, start: int, end: int) -> list[ItemComparison]:
    pairs, entries = ranking.pairs, ranking.entries[start:end]
    item_ids = [pairs.item_id(entry) for entry in entries]
    found = read_items(
        session, ranking.candidate.dataset_id, Window(), among(DatasetItem.id, item_ids)
    )
    items = {item.id: item for item in found}
    ours = read_item_sides(
        session, ranking.candidate, pairs.candidate, item_ids, pairs.candidate_rows[entries]
    )
    theirs = read_item_sides(
        session, ranking.baseline, pairs.baseline, item_ids, pairs.baseline_rows[entries]
    )
    return [
        ItemComparison(
            dataset_item_id=item_id,
            key=items[item_id].key,
            input=items[item_id].input,
            expected_output=items[item_id].expected_output,
            metadata=items[item_id].metadata,
            candidate=candidate,
            baseline=baseline,
            delta=tidy(float(pairs.differences[entry])) if pairs.paired[entry] else None,
            status=_status(pairs, entry),
        )
        for entry, item_id, candidate, baseline in zip(entries, item_ids, ours, theirs, strict=True)
    ]


def _current_runs(
    session: Session, experiment: ExperimentView, wanted: ItemFilter
) -> list[RunView]:
    evaluator_ids = [wanted.evaluator_id] if wanted.evaluator_id else None
    runs = select_runs(session, experiment, evaluator_ids=evaluator_ids)
    if not runs:
        by = " from that evaluator" if evaluator_ids else ""
        raise Invalid(
            f"The experiment '{experiment.name}' has no current scores{by}. "
            "Score it, or score it again if its outputs have changed."
        )
    return runs


def _choose_metric(
    ours: Sequence[RunView], theirs: Sequence[RunView], name: str | None
) -> tuple[RunView, RunView, str]:
    others = {(run.evaluator_name, totals.metric): run for run in theirs for totals in run.metrics}
    shared = {
        key: (run, others[key], totals.metric)
        for run in ours
        for totals in run.metrics
        if (key := (run.evaluator_name, totals.metric)) in others
    }
    if not shared:
        raise Invalid("The experiments share no evaluator. Score both with the same one.")
    chosen = list(shared) if name is None else find_metrics(shared, name)
    if len(chosen) != 1:
        names = listing([full_name(key) for key in shared])
        raise Invalid(f"Choose one metric with evaluator_id or metric. Both have {names}.")
    return shared[chosen[0]]


def _worst_first(pairs: Pairs, wanted: ItemFilter) -> Rows:
    """Losses from the largest, then items that could not be paired, then ties, then gains."""
    changes = pairs.changes
    kept = np.ones(len(pairs.paired), dtype=bool)
    if wanted.regressions_only:
        kept &= changes[Change.WORSE]
    if wanted.change:
        kept &= changes[wanted.change]
    kinds = [changes[Change.WORSE], changes[Change.UNPAIRED], changes[Change.TIED]]
    gains = np.nan_to_num(pairs.differences * pairs.sign).round(12)
    order = np.lexsort((~changes[Change.BROKEN], gains, np.select(kinds, [0, 1, 2], 3)))
    return order[kept[order]]


def _status(pairs: Pairs, entry: int) -> Status:
    if pairs.changes[Change.WORSE][entry]:
        return Status.REGRESSION
    if pairs.changes[Change.BETTER][entry]:
        return Status.IMPROVED
    return Status.UNCHANGED if pairs.paired[entry] else Status.UNAVAILABLE
