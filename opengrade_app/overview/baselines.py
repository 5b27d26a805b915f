"""What an experiment is compared with when nobody has said."""

import uuid
from collections.abc import Sequence

from opengrade_app.experiments.browse_schemas import BoardRow
from opengrade_app.experiments.schemas import ExperimentView


def usual_baseline(experiment: ExperimentView, rows: Sequence[BoardRow]) -> uuid.UUID | None:
    """The baseline it names, or else the scored experiment before it on the same items."""
    earlier = [
        row.experiment
        for row in rows
        if row.scores
        and row.experiment.dataset_id == experiment.dataset_id
        and row.experiment.created_at < experiment.created_at
    ]
    previous = max(earlier, key=lambda other: other.created_at, default=None)
    return experiment.baseline_experiment_id or (previous and previous.id)
