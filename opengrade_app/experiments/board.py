"""The list of a project's experiments, with their stored totals. It reads no scores."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, func, or_
from sqlmodel import Session, col, select

from opengrade_app.datasets.models import Dataset
from opengrade_app.errors import Invalid
from opengrade_app.experiments.aliases import list_aliases
from opengrade_app.experiments.browse_schemas import Board, BoardColumn, BoardListing, BoardRow
from opengrade_app.experiments.models import EvaluationRun, Experiment, RunMetric
from opengrade_app.experiments.run_schemas import FINISHED, UNDER_WAY, RunView
from opengrade_app.experiments.runs import current_runs, read_runs
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.experiments.summary import stale_evaluators, summary_rows

_IS_FRESH = col(EvaluationRun.outputs_revision) == Experiment.outputs_revision


def list_board(session: Session, project_id: uuid.UUID, listing: BoardListing) -> Board:
    matching = [col(Experiment.project_id) == project_id]
    if listing.dataset_id:
        matching.append(col(Experiment.dataset_id) == listing.dataset_id)
    if listing.search:
        texts = (col(Experiment.name), col(Experiment.version))
        matching.append(or_(*(text.icontains(listing.search, autoescape=True) for text in texts)))
    key = _sort_key(listing)
    order = (key.desc() if listing.descending else key.asc()).nulls_last()
    query = select(Experiment, Dataset).join(Dataset).where(*matching)
    query = query.order_by(order, col(Experiment.created_at).desc(), col(Experiment.id))
    page = session.exec(query.offset(listing.offset).limit(listing.limit)).all()

    runs, aliases = defaultdict(list), defaultdict(list)
    for run in read_runs(session, [experiment.id for experiment, _dataset in page]):
        runs[run.experiment_id].append(run)
    for alias in list_aliases(session, project_id):
        aliases[alias.experiment_id].append(alias.name)
    rows = [
        BoardRow(
            experiment=ExperimentView.model_validate(experiment),
            dataset_name=dataset.name,
            dataset_version=dataset.version,
            n_items=dataset.n_items,
            aliases=aliases[experiment.id],
            scores=summary_rows(current_runs(runs[experiment.id])),
            stale_evaluators=stale_evaluators(runs[experiment.id]),
            progress=progress(runs[experiment.id]),
        )
        for experiment, dataset in page
    ]
    total = session.exec(select(func.count()).where(*matching)).one()
    return Board(rows=rows, total=total, columns=_columns(session, matching))


def progress(runs: Sequence[RunView]) -> float | None:
    active = [run for run in runs if run.status in UNDER_WAY]
    if not active:
        return None
    return sum(run.n_done for run in active) / sum(run.n_items for run in active)


def _sort_key(listing: BoardListing) -> Any:
    if listing.sort == "name":
        return func.lower(Experiment.name)
    if listing.sort == "created_at":
        return col(Experiment.created_at)
    if listing.evaluator is None:
        raise Invalid("Name the evaluator whose score to sort by.")
    current = (
        select(EvaluationRun.id)
        .where(EvaluationRun.experiment_id == Experiment.id, _IS_FRESH)
        .where(EvaluationRun.evaluator_name == listing.evaluator)
        .where(col(EvaluationRun.status).in_(FINISHED))
        .order_by(col(EvaluationRun.created_at).desc(), col(EvaluationRun.id).desc())
        .limit(1)
        .correlate(Experiment)
    )
    chosen = RunMetric.metric == listing.metric if listing.metric else RunMetric.position == 0
    # A metric that gives only verdicts has no mean.
    score = select(func.coalesce(RunMetric.mean_score, RunMetric.pass_rate))
    return score.where(RunMetric.run_id == current.scalar_subquery(), chosen).scalar_subquery()


def _columns(session: Session, matching: Sequence[ColumnElement[bool]]) -> list[BoardColumn]:
    names = (EvaluationRun.evaluator_name, RunMetric.metric)
    query = select(*names).select_from(RunMetric).join(EvaluationRun).join(Experiment)
    query = query.where(_IS_FRESH, *matching).distinct().order_by(*names)
    return [BoardColumn.model_validate(row) for row in session.exec(query)]
