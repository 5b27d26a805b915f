"""One experiment's scores as arrays, a row an item."""

import functools
import uuid
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sqlmodel import Session

from opengrade_app.comparison.schemas import Counts
from opengrade_app.datasets.models import Dataset
from opengrade_app.db.tables import fetch
from opengrade_app.evaluators.verdict import Direction, Label
from opengrade_app.experiments import results
from opengrade_app.experiments.results import ItemScore
from opengrade_app.experiments.run_schemas import RunView
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.stats.intervals import Floats
from opengrade_app.stats.paired import mean_of

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Objects = NDArray[np.object_]
# An evaluator family's name, and the name of one of its metrics.
MetricKey = tuple[str, str]


@dataclass(frozen=True, kw_only=True)
class MetricScores:
    """NaN stands where an item has no value, or no repeat that passed or failed."""

    run: RunView
    metric: str
    direction: Direction
    # Those of the dataset or slice. Some may have no result, and so no row.
    n_items: int
    item_ids: Objects
    pairing_keys: Objects
    # A tuple for each item, with a label for each repeat.
    labels: Objects
    values: Floats
    from_labels: bool
    # The shares of each item's repeats.
    pass_shares: Floats
    error_shares: Floats
    n_repeats: Floats

    @property
    def name(self) -> str:
        return full_name((self.run.evaluator_name, self.metric))

    @property
    def higher_is_better(self) -> bool:
        return self.direction == Direction.HIGHER

    @property
    def is_diagnostic(self) -> bool:
        """It measures, and gives no verdict."""
        return self.counts.n_scored > 0 and bool(np.isnan(self.pass_shares).all())

    @functools.cached_property
    def scored(self) -> Mask:
        return ~np.isnan(self.values)

    @functools.cached_property
    def mean(self) -> float | None:
        return mean_of(self.values[self.scored])

    @functools.cached_property
    def counts(self) -> Counts:
        n_scored = int(self.scored.sum())
        n_error = int((~self.scored & (self.error_shares > 0)).sum())
        n_skipped = int(
            (~self.scored & (self.error_shares == 0) & np.isnan(self.pass_shares)).sum()
        )
        return Counts(n_items=self.n_items, n_scored=n_scored, n_error=n_error, n_skipped=n_skipped)

    def as_pass_rates(self) -> "MetricScores":
        return replace(self, values=self.pass_shares, from_labels=True, direction=Direction.HIGHER)

    def subset(self, rows: Sequence[int], *, n_items: int) -> "MetricScores":
        at = np.array(rows, dtype=np.intp)
        return replace(
            self,
            n_items=n_items,
            item_ids=self.item_ids[at],
            pairing_keys=self.pairing_keys[at],
            labels=self.labels[at],
            values=self.values[at],
            pass_shares=self.pass_shares[at],
            error_shares=self.error_shares[at],
            n_repeats=self.n_repeats[at],
        )


@dataclass(frozen=True, kw_only=True)
class Side:
    """An experiment, or a slice of it, with the scores of the runs chosen for it."""

    experiment: ExperimentView
    runs: Sequence[RunView]
    metrics: Mapping[MetricKey, MetricScores]

    def split(self, groups: Mapping[str | None, Collection[uuid.UUID]]) -> dict[str | None, "Side"]:
        """A side for each group of item ids."""
        # A UUID's own hash is computed in Python, and is several times slower than its number's.
        group_of = {item_id.int: value for value, ids in groups.items() for item_id in ids}
        metrics: dict[str | None, dict[MetricKey, MetricScores]] = {value: {} for value in groups}
        for key, scores in self.metrics.items():
            rows = defaultdict(list)
            for row, item_id in enumerate(scores.item_ids):
                if item_id.int in group_of:
                    rows[group_of[item_id.int]].append(row)
            for value, ids in groups.items():
                metrics[value][key] = scores.subset(rows[value], n_items=len(ids))
        return {value: replace(self, metrics=metrics[value]) for value in groups}


def full_name(key: MetricKey) -> str:
    family, metric = key
    return family if metric == family else f"{family}.{metric}"


def find_metrics(keys: Collection[MetricKey], name: str) -> list[MetricKey]:
    """The metric of this full name, else those of this bare name, else this evaluator's."""
    return (
        [key for key in keys if full_name(key) == name]
        or [key for key in keys if key[1] == name]
        or [key for key in keys if key[0] == name]
    )


def load_side(session: Session, experiment: ExperimentView, runs: Sequence[RunView]) -> Side:
    n_items = fetch(session, Dataset, experiment.dataset_id).n_items
    metrics = _load_metrics(session, experiment, runs, n_items)
    return Side(experiment=experiment, runs=runs, metrics=metrics)


def load_groups(session: Session, side: Side, key: str) -> dict[str | None, list[uuid.UUID]]:
    """The ids of the items that have each value of a metadata key; under None, those with none."""
    groups = defaultdict(list)
    for item_id, value in results.load_metadata(session, side.experiment.dataset_id, key).items():
        groups[value].append(item_id)
    return dict(sorted(groups.items(), key=lambda group: (group[0] is None, group[0])))


def item_label(labels: Sequence[Label | None]) -> Label | None:
    """One label for all of an item's repeats. To pass, most of those with a verdict must."""
    passes, failures = labels.count(Label.PASS), labels.count(Label.FAIL)
    if passes or failures:
        return Label.PASS if passes > failures else Label.FAIL
    return next((label for label in (Label.ERROR, Label.SKIPPED) if label in labels), None)


def _load_metrics(
    session: Session, experiment: ExperimentView, runs: Sequence[RunView], n_items: int
) -> dict[MetricKey, MetricScores]:
    stored = results.load_scores(session, experiment, runs)
    return {
        (run.evaluator_name, totals.metric): _as_arrays(
            run, totals.metric, totals.direction, stored[run.id][totals.metric], n_items
        )
        for run in runs
        for totals in run.metrics
    }


def _as_arrays(
    run: RunView, metric: str, direction: Direction, items: Sequence[ItemScore], n_items: int
) -> MetricScores:
    # Items share a few patterns of labels, so each pattern is summed up once.
    patterns: dict[tuple[Label | None, ...], int] = {}
    rows = [patterns.setdefault(item.labels, len(patterns)) for item in items]
    summaries = np.array([_sum_up(labels) for labels in patterns]).reshape(-1, 3)
    pass_shares, error_shares, n_repeats = summaries[rows].T
    values = np.array([item.mean for item in items], dtype=np.float64)
    # A metric that gives labels alone is compared on them, as 1 and 0.
    from_labels = direction == Direction.HIGHER and bool(
        np.isnan(values).all() and not np.isnan(pass_shares).all()
    )
    return MetricScores(
        run=run,
        metric=metric,
        direction=direction,
        n_items=n_items,
        item_ids=np.fromiter((item.item_id for item in items), object),
        pairing_keys=np.fromiter((item.pairing_key for item in items), object),
        labels=np.fromiter(patterns, object)[rows],
        values=pass_shares if from_labels else values,
        from_labels=from_labels,
        pass_shares=pass_shares,
        error_shares=error_shares,
        n_repeats=n_repeats,
    )


def _sum_up(labels: Sequence[Label | None]) -> tuple[float, float, float]:
    passes = labels.count(Label.PASS)
    verdicts = passes + labels.count(Label.FAIL)
    pass_share = passes / verdicts if verdicts else np.nan
    return pass_share, labels.count(Label.ERROR) / len(labels), len(labels)
