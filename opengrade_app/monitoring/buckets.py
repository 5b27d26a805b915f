"""Cuts a window of time where a viewer's clock shows a round hour, a midnight or a Monday."""

import math
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from opengrade_app import limits
from opengrade_app.errors import PastLimit
from opengrade_app.monitoring.schemas import BucketSize

_SIZES: dict[BucketSize, timedelta] = {
    "1m": timedelta(minutes=1),
    "5m": timedelta(minutes=5),
    "15m": timedelta(minutes=15),
    "1h": timedelta(hours=1),
    "6h": timedelta(hours=6),
    "1d": timedelta(days=1),
    "1w": timedelta(weeks=1),
}
_READABLE_COUNT = 100
_A_MONDAY = datetime(1970, 1, 5, tzinfo=UTC)


def bucket_size(length: timedelta, asked: BucketSize | None) -> timedelta:
    if asked is None:
        weeks = timedelta(weeks=math.ceil(length / _SIZES["1w"] / _READABLE_COUNT))
        return next((size for size in _SIZES.values() if length / size <= _READABLE_COUNT), weeks)
    if length / _SIZES[asked] > limits.MONITORING_BUCKETS:
        raise PastLimit(
            f"That makes over {limits.MONITORING_BUCKETS:,} buckets. "
            "Choose a larger bucket or a shorter window."
        )
    return _SIZES[asked]


def bucket_edges(
    since: datetime, until: datetime, size: timedelta, zone: ZoneInfo
) -> list[datetime]:
    """In UTC, from the last edge at or before `since` to the first at or after `until`."""
    local = since.astimezone(zone)
    into_bucket = (local.replace(tzinfo=UTC) - _A_MONDAY) % size
    # Arithmetic on a local time follows the wall clock, so days stay days when the clocks change.
    # Hours follow UTC, so that the hour which comes twice has two buckets.
    edge = (local if size > _SIZES["1h"] else since) - into_bucket
    edges = [edge.astimezone(UTC)]
    while edges[-1] < until:
        edge += size
        if (moment := edge.astimezone(UTC)) > edges[-1]:
            edges.append(moment)
    return edges
