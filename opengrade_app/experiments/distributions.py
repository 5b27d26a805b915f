"""How each metric's scores are spread over the items."""

import uuid
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from sqlalchemy import ARRAY, Float, func, literal, select
from sqlmodel import Session, col

from opengrade_app.experiments.browse_schemas import Bin, Distribution
from opengrade_app.experiments.results import select_runs
from opengrade_app.experiments.service import get_experiment
from opengrade_app.experiments.totals import per_item
from opengrade_app.scores.models import Score

BINS = 10


def score_distributions(
    session: Session, experiment_id: uuid.UUID | str, *, project_id: uuid.UUID | None = None
) -> list[Distribution]:
    """A histogram of item means for each current metric, spanning 0 to 1 and any score outside."""
    return shared_distributions(session, [experiment_id], project_id=project_id)[0]


def shared_distributions(
    session: Session,
    experiment_ids: Sequence[uuid.UUID | str],
    *,
    project_id: uuid.UUID | None = None,
) -> list[list[Distribution]]:
    """The same for each experiment. A metric has the same bins in all of them."""
    runs_of = [
        select_runs(session, get_experiment(session, experiment_id, project_id=project_id))
        for experiment_id in experiment_ids
    ]

    @cache
    def span(evaluator_name: str, metric: str) -> tuple[float, float]:
        ids = [run.id for runs in runs_of for run in runs if run.evaluator_name == evaluator_name]
        ends = select(func.least(func.min(Score.value), 0), func.greatest(func.max(Score.value), 1))
        query = ends.where(col(Score.run_id).in_(ids), col(Score.name) == metric)
        low, high = session.execute(query).one()
        return low, high

    return [
        [
            Distribution(
                evaluator_name=run.evaluator_name,
                metric=each.metric,
                bins=_bins(session, run.id, each.metric, *span(run.evaluator_name, each.metric)),
            )
            for run in runs
            for each in run.metrics
        ]
        for runs in runs_of
    ]


def _bins(session: Session, run_id: uuid.UUID, metric: str, low: float, high: float) -> list[Bin]:
    named = col(Score.name) == metric
    edges = [low + (high - low) * index / BINS for index in range(BINS)]
    mean = per_item(run_id).where(named).subquery().c.mean
    # Rounding can leave a mean a hair under the lowest score.
    number = func.greatest(func.width_bucket(mean, literal(edges, ARRAY(Float))), 1).label("number")
    query = select(number, func.count()).where(mean.is_not(None)).group_by("number")
    counts = dict(session.execute(query).all())
    return [
        Bin(low=start, high=end, n_items=counts.get(number, 0))
        for number, (start, end) in enumerate(pairwise([*edges, high]), 1)
    ]
