"""Which production traffic a question is about, and how its answer is split."""

import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, DateTime, and_, func, literal
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import Session

from opengrade_app.db.tables import now
from opengrade_app.errors import Invalid
from opengrade_app.monitoring.schemas import Window
from opengrade_app.traces.conditions import Condition, column_conditions

_DEFAULT_LENGTH = timedelta(hours=24)


class Selection(NamedTuple):
    project_id: uuid.UUID
    since: datetime
    until: datetime
    # An environment or a version is asked for, which only a trace can match.
    narrowed: bool
    # What a trace of any time must meet.
    matching: list[Condition]

    def covers(self, moment: Any) -> Condition:
        return and_(moment >= self.since, moment < self.until)


def select_traffic(session: Session, project_id: uuid.UUID, window: Window) -> Selection:
    until = window.until or now()
    since = window.since or until - _DEFAULT_LENGTH
    if since >= until:
        raise Invalid("`since` must be in the past, unless `until` is given too.")
    timeless = window.model_copy(update={"since": None, "until": None})
    matching = column_conditions(session, project_id, timeless, production_only=True)
    return Selection(project_id, since, until, bool(window.environment or window.version), matching)


def bucket_number(moment: Any, edges: Sequence[datetime]) -> ColumnElement[int]:
    """1 between the first two edges, 2 between the next two, and so on."""
    return func.width_bucket(moment, literal(list(edges), ARRAY(DateTime(timezone=True))))
