"""Totals and percentiles of production traces. Experiments' traces are left out."""

import uuid
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import DateTime, Float, Row, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import Session

from opengrade_app import limits
from opengrade_app.db.tables import now
from opengrade_app.errors import Invalid
from opengrade_app.monitoring.buckets import bucket_edges, bucket_size
from opengrade_app.monitoring.schemas import (
    Monitoring,
    MonitoringFacets,
    MonitoringQuery,
    TrafficBucket,
    VersionHealth,
    VersionsHealth,
    Window,
)
from opengrade_app.traces.conditions import Condition, column_conditions
from opengrade_app.traces.facets import most_frequent
from opengrade_app.traces.models import TRACES
from opengrade_app.traces.rollup import COST_DIGITS
from opengrade_app.traces.schemas import Period

_DEFAULT_LENGTH = timedelta(hours=24)
_TOP_VERSIONS = 10
_PERCENTILES = {"p50_ms": 0.5, "p90_ms": 0.9, "p99_ms": 0.99}
_TOKENS = ("prompt_tokens", "completion_tokens", "total_tokens")
_HEALTH = (
    func.count().label("n_traces"),
    func.count().filter(TRACES.c.status == "error").label("n_errors"),
    func.count().filter(TRACES.c.n_unpriced > 0).label("n_unpriced"),
    *(func.sum(TRACES.c[column]).label(column) for column in (*_TOKENS, "cost_usd")),
    func.percentile_cont(literal(list(_PERCENTILES.values()), ARRAY(Float)))
    .within_group(TRACES.c.duration_ms)
    .label("percentiles"),
)


class _Selection(NamedTuple):
    since: datetime
    until: datetime
    conditions: list[Condition]


def get_monitoring(session: Session, project_id: uuid.UUID, query: MonitoringQuery) -> Monitoring:
    since, until, conditions = _select(session, project_id, query)
    size = bucket_size(until - since, query.bucket)
    edges = bucket_edges(since, until, size, ZoneInfo(query.timezone))
    number = func.width_bucket(TRACES.c.start_time, literal(edges, ARRAY(DateTime(timezone=True))))
    grouped = select(number.label("number"), *_HEALTH).where(*conditions)
    # ROLLUP adds the row for the whole window, which has no number.
    rows = {row.number: row for row in session.execute(grouped.group_by(func.rollup(number)))}
    return Monitoring(
        since=since,
        until=until,
        bucket_seconds=int(size.total_seconds()),
        traffic=[
            TrafficBucket(start=start, end=end, **_health(rows.get(position)))
            for position, (start, end) in enumerate(pairwise(edges), 1)
        ],
        **_health(rows[None]),
    )


def get_versions(session: Session, project_id: uuid.UUID, window: Window) -> VersionsHealth:
    since, until, conditions = _select(session, project_id, window)
    version, started = TRACES.c.version, TRACES.c.start_time
    rows = session.execute(
        select(version, func.min(started).label("first"), func.max(started).label("last"), *_HEALTH)
        .where(*conditions, version.is_not(None))
        .group_by(version)
        .order_by(func.count().desc(), version)
        .limit(_TOP_VERSIONS)
    )
    versions = [
        VersionHealth(version=row.version, first_seen=row.first, last_seen=row.last, **_health(row))
        for row in rows
    ]
    return VersionsHealth(since=since, until=until, versions=versions)


def get_facets(session: Session, project_id: uuid.UUID, period: Period) -> MonitoringFacets:
    conditions = _select(session, project_id, period).conditions
    return MonitoringFacets(
        environments=most_frequent(session, TRACES.c.environment, conditions, limits.PAGE_ROWS),
        versions=most_frequent(session, TRACES.c.version, conditions, limits.PAGE_ROWS),
    )


def _select(session: Session, project_id: uuid.UUID, window: Period) -> _Selection:
    until = window.until or now()
    since = window.since or until - _DEFAULT_LENGTH
    if since >= until:
        raise Invalid("`since` must be in the past, unless `until` is given too.")
    bounded = window.model_copy(update={"since": since, "until": until})
    conditions = column_conditions(session, project_id, bounded, production_only=True)
    return _Selection(since, until, conditions)


def _health(row: Row[Any] | None) -> dict[str, Any]:
    """The fields of a `Health`. With no row, those of no traffic."""
    totals = row._asdict() if row else {}
    n_traces, n_errors = totals.get("n_traces", 0), totals.get("n_errors", 0)
    percentiles = totals.get("percentiles") or [None] * len(_PERCENTILES)
    cost = totals.get("cost_usd")
    return {
        "n_traces": n_traces,
        "n_errors": n_errors,
        "error_rate": n_errors / n_traces if n_traces else None,
        "latency": {
            name: value and round(value, 3)
            for name, value in zip(_PERCENTILES, percentiles, strict=True)
        },
        "n_unpriced": totals.get("n_unpriced", 0),
        "cost_usd": cost and round(cost, COST_DIGITS),
        **{column: totals.get(column) for column in _TOKENS},
    }
