"""How each metric's scores are spread over the items."""

import uuid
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
    experiment = get_experiment(session, experiment_id, project_id=project_id)
    return [
        Distribution(
            evaluator_name=run.evaluator_name,
            metric=metric.metric,
            bins=_bins(session, run.id, metric.metric),
        )
        for run in select_runs(session, experiment)
        for metric in run.metrics
    ]


def _bins(session: Session, run_id: uuid.UUID, metric: str) -> list[Bin]:
    named = col(Score.name) == metric
    extremes = select(func.least(func.min(Score.value), 0), func.greatest(func.max(Score.value), 1))
    low, high = session.execute(extremes.where(col(Score.run_id) == run_id, named)).one()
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
