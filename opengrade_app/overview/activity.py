"""How much is going on in each project."""

import uuid
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, func, select
from sqlmodel import Session, col

from opengrade_app.alerts.models import AlertRule
from opengrade_app.alerts.rules import list_rules
from opengrade_app.alerts.schemas import RuleView, State
from opengrade_app.db.tables import now
from opengrade_app.experiments.models import Experiment
from opengrade_app.monitoring.schemas import Window
from opengrade_app.monitoring.score_sums import count_needing_review
from opengrade_app.monitoring.selection import select_traffic
from opengrade_app.projects.models import Project
from opengrade_app.projects.schemas import ProjectView
from opengrade_app.schemas import View
from opengrade_app.traces.models import TRACES

_DAY = timedelta(hours=24)
_QUIET_IS_NEWS_FOR = timedelta(days=7)


class Activity(ProjectView):
    """Traces are those of production, as in monitoring."""

    n_firing: int
    last_trace_at: datetime | None
    n_experiments: int


class Troubles(View):
    """The counts are of the last 24 hours."""

    firing: list[RuleView]
    n_traces: int
    n_errors: int
    n_needs_review: int
    has_gone_quiet: bool


def list_activity(session: Session) -> list[Activity]:
    """Those with an alert firing first, then the most recently active."""
    firing = (col(AlertRule.project_id) == Project.id, col(AlertRule.state) == State.FIRING)
    n_firing = select(func.count()).where(*firing).scalar_subquery()
    last_trace = _of_traces(func.max(TRACES.c.start_time), Project.id).scalar_subquery()
    last_experiment = _of_experiments(func.max(Experiment.created_at)).scalar_subquery()
    query = select(
        *(getattr(Project, field) for field in ProjectView.model_fields),
        n_firing.label("n_firing"),
        last_trace.label("last_trace_at"),
        _of_experiments(func.count()).scalar_subquery().label("n_experiments"),
    )
    active_at = func.greatest(last_trace, last_experiment, Project.created_at)
    rows = session.execute(query.order_by(n_firing == 0, active_at.desc(), col(Project.slug)))
    return [Activity.model_validate(row) for row in rows]


def read_troubles(session: Session, project_id: uuid.UUID) -> Troubles:
    until = now()
    day = select_traffic(session, project_id, Window(since=until - _DAY, until=until))
    counts = select(func.count(), func.count().filter(TRACES.c.status == "error"))
    started = TRACES.c.start_time
    n_traces, n_errors = session.execute(counts.where(*day.matching, day.covers(started))).one()
    before = day._replace(since=day.since - _QUIET_IS_NEWS_FOR)
    earlier = select(started).where(*day.matching, before.covers(started)).limit(1)
    return Troubles(
        firing=[rule for rule in list_rules(session, project_id) if rule.state == State.FIRING],
        n_traces=n_traces,
        n_errors=n_errors,
        n_needs_review=count_needing_review(session, day),
        has_gone_quiet=not n_traces and session.scalar(earlier) is not None,
    )


def trace_extent(session: Session, project_id: uuid.UUID) -> tuple[datetime, datetime] | None:
    """When the first and the last production trace started."""
    query = _of_traces(func.min(TRACES.c.start_time), project_id)
    first, last = session.execute(query.add_columns(func.max(TRACES.c.start_time))).one()
    return (first, last) if first else None


def _of_traces(figure: Any, project_id: Any) -> Select[Any]:
    return select(figure).where(TRACES.c.project_id == project_id, TRACES.c.experiment_id.is_(None))


def _of_experiments(figure: Any) -> Select[Any]:
    return select(figure).where(col(Experiment.project_id) == Project.id)
