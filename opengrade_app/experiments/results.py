"""What comparisons and gates read: an experiment's current runs, and their scores by item."""

import uuid
from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from sqlalchemy import JSON, func
from sqlmodel import Session, col, select

from opengrade_app.datasets.items import metadata_text
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.db.bulk import among
from opengrade_app.errors import Invalid
from opengrade_app.evaluators.models import Evaluator
from opengrade_app.evaluators.verdict import Label
from opengrade_app.experiments.answers import Answer, read_answers
from opengrade_app.experiments.run_schemas import FINISHED, RunView
from opengrade_app.experiments.runs import current_runs, read_runs
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.scores.models import Score

_LABELS: dict[str | None, Label | None] = {None: None} | {label.value: label for label in Label}
_ALONE = {text: (label,) for text, label in _LABELS.items()}


class ItemScore(NamedTuple):
    item_id: uuid.UUID
    # Equal for items of equal content in any dataset, and unique within one.
    pairing_key: str
    # Over the repeats that have a value. None for ERROR, SKIPPED or a label with no value.
    mean: float | None
    # One for each repeat, in order. A diagnostic metric's labels are None.
    labels: tuple[Label | None, ...]
    values: tuple[float | None, ...]


def select_runs(
    session: Session,
    experiment: ExperimentView,
    *,
    run_ids: Collection[uuid.UUID] | None = None,
    evaluator_ids: Collection[uuid.UUID] | None = None,
) -> list[RunView]:
    """One finished run for each evaluator family, by name: the latest fresh one, or those named.

    `evaluator_ids` keeps those evaluators' families. Where the very version has no run, another
    version's is given, so that a comparison can report the mismatch.
    """
    runs = read_runs(session, [experiment.id])
    if run_ids:
        chosen = _named_runs(runs, run_ids)
    else:
        # The sort is stable and the last run of a family wins.
        chosen = current_runs(
            sorted(runs, key=lambda run: run.evaluator_id in (evaluator_ids or ()))
        )
    if evaluator_ids:
        names = select(Evaluator.name).where(
            Evaluator.project_id == experiment.project_id, among(Evaluator.id, evaluator_ids)
        )
        families = set(session.exec(names))
        chosen = [run for run in chosen if run.evaluator_name in families]
    return chosen


def load_scores(
    session: Session, experiment: ExperimentView, runs: Sequence[RunView]
) -> dict[uuid.UUID, dict[str, list[ItemScore]]]:
    """For each run's id and each of its metrics, the items that have a result, in dataset order."""
    items = _pairing_keys(session, experiment.dataset_id)
    return {run.id: _run_scores(session, run, items) for run in runs}


def load_metadata(session: Session, dataset_id: uuid.UUID, key: str) -> dict[uuid.UUID, str | None]:
    """Every item's metadata value as text (`true`, `3`, `billing`), or None where it has none."""
    query = select(DatasetItem.id, metadata_text(key)).where(DatasetItem.dataset_id == dataset_id)
    return dict(session.exec(query).all())


def load_answers(
    session: Session, experiment: ExperimentView, item_ids: Collection[uuid.UUID] | None = None
) -> list[Answer]:
    """What was graded, for each repeat of these items or of all.

    `answer.sample` has the input, expected, output, `usage` (latency and cost) and `failure`.
    """
    conditions = [] if item_ids is None else [among(DatasetItem.id, item_ids)]
    return read_answers(session, experiment.id, experiment.dataset_id, *conditions)


def _named_runs(runs: Sequence[RunView], run_ids: Collection[uuid.UUID]) -> list[RunView]:
    known = {run.id: run for run in runs}
    chosen: dict[str, RunView] = {}
    for run_id in dict.fromkeys(run_ids):
        run = known.get(run_id)
        if run is None:
            raise Invalid(f"The run {run_id} does not belong to this experiment.")
        if run.status not in FINISHED:
            raise Invalid(f"The run {run_id} is {run.status}. Name a run that has finished.")
        if chosen.setdefault(run.evaluator_name, run) is not run:
            raise Invalid(f"Two of the runs are of '{run.evaluator_name}'. Name one of them.")
    return [chosen[name] for name in sorted(chosen)]


def _pairing_keys(session: Session, dataset_id: uuid.UUID) -> list[tuple[str, uuid.UUID, str]]:
    query = select(DatasetItem.id, DatasetItem.content_hash)
    query = query.where(DatasetItem.dataset_id == dataset_id).order_by(col(DatasetItem.position))
    occurrences: dict[str, int] = defaultdict(int)
    keys = []
    for item_id, content in session.exec(query):
        occurrences[content] += 1
        keys.append((str(item_id), item_id, f"{content}:{occurrences[content]}"))
    return keys


def _run_scores(
    session: Session, run: RunView, items: Sequence[tuple[str, uuid.UUID, str]]
) -> dict[str, list[ItemScore]]:
    # A few long JSON arrays cross to Python several times quicker than as many rows.
    fields = (Score.dataset_item_id, Score.repeat, Score.value, Score.label)
    arrays: list[Any] = [func.array_to_json(func.array_agg(each), type_=JSON) for each in fields]
    query = select(Score.name, *arrays).where(Score.run_id == run.id).group_by(Score.name)
    stored = {name: columns for name, *columns in session.exec(query)}
    scores = {}
    for totals in run.metrics:
        ids, repeats, values, labels = stored.get(totals.metric, ([], [], [], []))
        if totals.n_repeats == 1:
            at = dict(zip(ids, range(len(ids)), strict=True))
            scores[totals.metric] = [
                ItemScore(item_id, key, values[row], _ALONE[labels[row]], (values[row],))
                for text, item_id, key in items
                if (row := at.get(text)) is not None
            ]
            continue
        rows = defaultdict(list)
        for row in sorted(range(len(ids)), key=repeats.__getitem__):
            rows[ids[row]].append((values[row], _LABELS[labels[row]]))
        scores[totals.metric] = [
            _over_repeats(item_id, key, rows[text]) for text, item_id, key in items if text in rows
        ]
    return scores


def _over_repeats(item_id: uuid.UUID, key: str, repeats: Sequence[tuple[Any, Any]]) -> ItemScore:
    values, labels = zip(*repeats, strict=True)
    known = [value for value in values if value is not None]
    return ItemScore(item_id, key, fmean(known) if known else None, labels, values)
