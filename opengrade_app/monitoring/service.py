"""The health of production traffic and its scores: in all, over time and by version."""

import uuid
from collections.abc import Mapping
from itertools import pairwise
from zoneinfo import ZoneInfo

from sqlalchemy import func
from sqlmodel import Session

from opengrade_app import limits
from opengrade_app.monitoring import score_sums
from opengrade_app.monitoring.buckets import bucket_edges, bucket_size
from opengrade_app.monitoring.health import health_of, health_over_time, health_query
from opengrade_app.monitoring.schemas import (
    Monitoring,
    MonitoringFacets,
    MonitoringQuery,
    ScoreBucket,
    ScoreMetric,
    ScoreOverTime,
    TrafficBucket,
    VersionHealth,
    VersionsHealth,
    Window,
)
from opengrade_app.monitoring.score_sums import Split, Sums
from opengrade_app.monitoring.selection import select_traffic
from opengrade_app.scores.schemas import Source
from opengrade_app.traces.facets import most_frequent
from opengrade_app.traces.models import TRACES
from opengrade_app.traces.schemas import Period

_TOP_VERSIONS = 10


def get_monitoring(session: Session, project_id: uuid.UUID, query: MonitoringQuery) -> Monitoring:
    selection = select_traffic(session, project_id, query)
    since, until = selection.since, selection.until
    size = bucket_size(until - since, query.bucket)
    edges = bucket_edges(since, until, size, ZoneInfo(query.timezone))
    buckets = list(pairwise(edges))
    in_all, over_time = health_over_time(session, selection, edges)
    scores = score_sums.sums_over_time(session, selection, edges)

    def series(parts: Mapping[int, Sums]) -> list[ScoreBucket]:
        return [
            ScoreBucket(start=start, end=end, **dict(parts.get(number, Sums()).figures()))
            for number, (start, end) in enumerate(buckets, 1)
        ]

    return Monitoring(
        since=since,
        until=until,
        bucket_seconds=int(size.total_seconds()),
        traffic=[
            TrafficBucket(start=start, end=end, **dict(health))
            for (start, end), health in zip(buckets, over_time, strict=True)
        ],
        metrics=[
            ScoreOverTime(name=name, source=source, series=series(parts), **dict(whole.figures()))
            for name, source, whole, parts in _most_used(scores)
        ],
        n_metrics=len(scores),
        n_needs_review=score_sums.count_needing_review(session, selection),
        **dict(in_all),
    )


def get_versions(session: Session, project_id: uuid.UUID, window: Window) -> VersionsHealth:
    selection = select_traffic(session, project_id, window)
    version, started = TRACES.c.version, TRACES.c.start_time
    rows = session.execute(
        health_query(selection)
        .add_columns(version, func.min(started).label("first"), func.max(started).label("last"))
        .where(version.is_not(None))
        .group_by(version)
        .order_by(func.count().desc(), version)
        .limit(_TOP_VERSIONS)
    ).all()
    names = [row.version for row in rows]
    scores = _most_used(score_sums.sums_by_version(session, selection, names))
    versions = [
        VersionHealth(
            version=row.version,
            first_seen=row.first,
            last_seen=row.last,
            metrics=[
                ScoreMetric(name=name, source=source, **dict(parts[row.version].figures()))
                for name, source, _whole, parts in scores
                if row.version in parts
            ],
            **dict(health_of(row)),
        )
        for row in rows
    ]
    return VersionsHealth(since=selection.since, until=selection.until, versions=versions)


def get_facets(session: Session, project_id: uuid.UUID, period: Period) -> MonitoringFacets:
    selection = select_traffic(session, project_id, Window(since=period.since, until=period.until))
    conditions = [*selection.matching, selection.covers(TRACES.c.start_time)]
    return MonitoringFacets(
        environments=most_frequent(session, TRACES.c.environment, conditions, limits.PAGE_ROWS),
        versions=most_frequent(session, TRACES.c.version, conditions, limits.PAGE_ROWS),
    )


def _most_used(scores: Split) -> list[tuple[str, Source, Sums, dict]]:
    """By name, each with its whole and its parts."""
    wholes = {key: score_sums.added(scores[key].values()) for key in sorted(scores)}
    kept = sorted(wholes, key=lambda key: -wholes[key].n_all)[: limits.MONITORED_SCORES]
    return [(*key, wholes[key], scores[key]) for key in sorted(kept)]
