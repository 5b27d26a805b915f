"""What has expired and what is spared. The dry run and the purge both ask here."""

import uuid
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import and_, exists, func, select
from sqlmodel import col

from opengrade_app.alerts.models import AlertEvent
from opengrade_app.datasets.models import Dataset, DatasetItem
from opengrade_app.experiments.models import Experiment, ExperimentOutput
from opengrade_app.live.models import LiveInteraction
from opengrade_app.llm.models import Judgment
from opengrade_app.scores.models import Score
from opengrade_app.traces.conditions import Condition
from opengrade_app.traces.models import TRACES

# What is said about a trace or an interaction, and goes with it, by its name in `Counts`.
REMARKS: dict[str, Any] = {"scores": Score, "judgments": Judgment}


@dataclass(frozen=True)
class Expiry:
    project_id: uuid.UUID
    cutoff: datetime

    def traces(self) -> Condition:
        return and_(
            TRACES.c.project_id == self.project_id,
            TRACES.c.start_time < self.cutoff,
            # A conversation that is kept as one trace can go on for longer than the period.
            func.coalesce(TRACES.c.end_time, TRACES.c.start_time) < self.cutoff,
            TRACES.c.experiment_id.is_(None),
            self._not_spared(TRACES.c.trace_id),
        )

    def interactions(self) -> Condition:
        return self._older(LiveInteraction)

    def alert_events(self) -> Condition:
        return self._older(AlertEvent)

    def of_traces(self, remarks: Any) -> Condition:
        """An experiment's judgments and an interaction's can name a trace without being its own."""
        return and_(
            remarks.project_id == self.project_id,
            remarks.trace_id.is_not(None),
            remarks.run_id.is_(None),
            remarks.interaction_id.is_(None),
        )

    def strays(self, remarks: Any) -> Condition:
        """Old scores or judgments of a trace that is not stored."""
        written = col(Score.updated_at) if remarks is Score else remarks.created_at
        stored = exists().where(
            TRACES.c.project_id == self.project_id, TRACES.c.trace_id == remarks.trace_id
        )
        return and_(
            self.of_traces(remarks),
            written < self.cutoff,
            ~stored,
            self._not_spared(remarks.trace_id),
        )

    def _older(self, table: Any) -> Condition:
        return and_(table.project_id == self.project_id, table.created_at < self.cutoff)

    def _not_spared(self, trace_id: Any) -> Condition:
        """Nothing that outlasts retention was made from this trace."""
        # The indexes on the columns below are in the database's own collation.
        trace_id = trace_id.collate("default")
        item = select(col(DatasetItem.id)).join(Dataset)
        item = item.where(col(DatasetItem.source_trace_id) == trace_id)
        output = select(col(ExperimentOutput.id)).join(Experiment)
        output = output.where(col(ExperimentOutput.trace_id) == trace_id)
        return and_(
            ~item.where(col(Dataset.project_id) == self.project_id).exists(),
            ~output.where(col(Experiment.project_id) == self.project_id).exists(),
        )
