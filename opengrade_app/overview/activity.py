"""How much is going on in each project."""

import uuid
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, func, select
from sqlmodel import Session, col

from opengrade_app.db.tables import now
from opengrade_app.experiments.models import Experiment
from opengrade_app.projects.models import Project
from opengrade_app.projects.schemas import ProjectView
from opengrade_app.traces.models import TRACES


class Activity(ProjectView):
    """Traces are those of production, as in monitoring."""

    n_traces_in_a_day: int
    n_errors_in_a_day: int
    last_trace_at: datetime | None
    n_experiments: int
    last_experiment_at: datetime | None


def list_activity(session: Session) -> list[Activity]:
    started, until = TRACES.c.start_time, now()
    in_a_day = _of_traces(func.count(), Project.id).where(
        started >= until - timedelta(hours=24), started < until
    )
    figures = {
        "n_traces_in_a_day": in_a_day,
        "n_errors_in_a_day": in_a_day.where(TRACES.c.status == "error"),
        "last_trace_at": _of_traces(func.max(started), Project.id),
        "n_experiments": _of_experiments(func.count()),
        "last_experiment_at": _of_experiments(func.max(Experiment.created_at)),
    }
    query = select(
        *(getattr(Project, field) for field in ProjectView.model_fields),
        *(figure.scalar_subquery().label(name) for name, figure in figures.items()),
    )
    rows = session.execute(query.order_by(func.lower(Project.name), col(Project.slug)))
    return [Activity.model_validate(row) for row in rows]


def trace_extent(session: Session, project_id: uuid.UUID) -> tuple[datetime, datetime] | None:
    """When the first and the last production trace started."""
    query = _of_traces(func.min(TRACES.c.start_time), project_id)
    first, last = session.execute(query.add_columns(func.max(TRACES.c.start_time))).one()
    return (first, last) if first else None


def _of_traces(figure: Any, project_id: Any) -> Select[Any]:
    return select(figure).where(TRACES.c.project_id == project_id, TRACES.c.experiment_id.is_(None))


def _of_experiments(figure: Any) -> Select[Any]:
    return select(figure).where(col(Experiment.project_id) == Project.id)
