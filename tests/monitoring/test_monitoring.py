import uuid
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from opengrade_app.monitoring.buckets import bucket_edges, bucket_size
from tests.otlp import DAY, START, new_trace_id, span

USAGE = {"llm.token_count.prompt": 10, "llm.token_count.completion": 5}


@pytest.fixture
def traffic(tracing):
    """Version 1 in production at noon, version 2 in staging an hour on, and an experiment."""
    priced = USAGE | {"llm.cost.total": 0.1}
    tracing.send(
        *(span(new_trace_id(), 1, priced, ms=ms) for ms in range(100, 1100, 100)),
        resource={"service.version": "1", "deployment.environment": "prod"},
    )
    later = START + timedelta(hours=1)
    tracing.send(
        span(new_trace_id(), 1, USAGE, start=later, ms=5000, status={"code": 2}),
        span(new_trace_id(), 1, priced | {"opengrade.experiment_id": str(uuid.uuid4())}),
        resource={"service.version": "2", "deployment.environment": "staging"},
    )
    return tracing


def test_totals_and_percentiles_cover_production_only(traffic):
    health = traffic.get("/monitoring", **DAY)
    percentiles = np.percentile([*range(100, 1100, 100), 5000], [50, 90, 99])
    assert list(health["latency"].values()) == pytest.approx(percentiles)
    assert (health["n_traces"], health["n_errors"], health["error_rate"]) == (11, 1, 1 / 11)
    assert (health["prompt_tokens"], health["completion_tokens"]) == (110, 55)
    assert (health["total_tokens"], health["cost_usd"], health["n_unpriced"]) == (165, 1, 1)
    busy = [(each["start"], each["n_traces"]) for each in health["traffic"] if each["n_traces"]]
    assert busy == [("2026-03-02T12:00:00Z", 10), ("2026-03-02T13:00:00Z", 1)]
    assert (len(health["traffic"]), health["bucket_seconds"]) == (96, 900)


def test_a_filter_narrows_and_an_unknown_cost_is_not_zero(traffic):
    staging = traffic.get("/monitoring", environment="staging", **DAY)
    assert (staging["n_traces"], staging["cost_usd"]) == (1, None)
    assert traffic.get("/monitoring", environment="staging", version="1", **DAY)["n_traces"] == 0


def test_versions_and_facets(traffic):
    versions = traffic.get("/monitoring/versions", **DAY)["versions"]
    rows = [
        (v["version"], v["n_traces"], v["error_rate"], v["latency"]["p50_ms"]) for v in versions
    ]
    assert rows == [("1", 10, 0, 550), ("2", 1, 1, 5000)]
    assert traffic.get("/monitoring/facets", **DAY) == {
        "environments": [{"value": "prod", "n_traces": 10}, {"value": "staging", "n_traces": 1}],
        "versions": [{"value": "1", "n_traces": 10}, {"value": "2", "n_traces": 1}],
    }


def test_the_default_window_is_the_last_day(traffic):
    empty = traffic.get("/monitoring")
    assert (empty["n_traces"], empty["error_rate"], empty["latency"]["p50_ms"]) == (0, None, None)
    traffic.send(span(new_trace_id(), start=datetime.now(UTC) - timedelta(hours=23)))
    assert traffic.get("/monitoring")["n_traces"] == 1


def test_days_follow_the_viewers_zone(tracing):
    tracing.send(span(new_trace_id(), start=datetime(2026, 3, 2, 23, 30, tzinfo=UTC)))
    days = tracing.get("/monitoring", bucket="1d", timezone="Asia/Singapore", **DAY)["traffic"]
    assert [(day["start"], day["n_traces"]) for day in days] == [
        ("2026-03-01T16:00:00Z", 0),
        ("2026-03-02T16:00:00Z", 1),
    ]
    assert tracing.get("/traces")["items"][0]["start_time"] == "2026-03-02T23:30:00Z"


def test_a_window_is_read_as_people_type_it(tracing):
    tracing.send()
    typed = "since=2026-03-03T07:30:00.5+08:00&until=&environment=&version="
    answer = tracing.client.get(f"/api/v1/projects/{tracing.slug}/monitoring?{typed}")
    assert answer.json()["since"] == "2026-03-02T23:30:00.500000Z"


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ({"timezone": "Mars/Olympus"}, 422),
        ({"timezone": "Europe"}, 422),
        ({"since": "2999-01-01"}, 400),
        ({"since": "2020-01-01", "bucket": "1m"}, 422),
        ({"until": "1970-01-01T00:00:01Z"}, 200),
        ({"since": "1970-01-01T00:00:00+14:00", "until": "9000-12-31"}, 200),
    ],
)
def test_odd_windows_get_an_answer(tracing, query, status):
    tracing.send()
    assert tracing.request("/monitoring", **query).status_code == status


@pytest.mark.parametrize(("day", "hours"), [("2026-03-29", 23), ("2026-10-25", 25)])
def test_a_day_on_which_the_clocks_change_is_one_day_of_its_own_length(day, hours):
    zone = ZoneInfo("Europe/Berlin")
    midnight = datetime.fromisoformat(day).replace(tzinfo=zone)
    since, until = midnight.astimezone(UTC), (midnight + timedelta(days=1)).astimezone(UTC)
    assert bucket_edges(since, until, timedelta(days=1), zone) == [since, until]
    assert len(bucket_edges(since, until, timedelta(hours=1), zone)) == hours + 1


@given(
    st.integers(0, 365 * 24 * 60).map(lambda minutes: START + timedelta(minutes=minutes)),
    st.timedeltas(timedelta(seconds=1), timedelta(days=4000)),
    st.timezones(),
)
def test_buckets_cover_the_window_without_a_gap(since, length, zone):
    edges = bucket_edges(since, since + length, bucket_size(length, None), zone)
    assert edges[0] <= since < edges[1]
    assert edges[-2] < since + length <= edges[-1]
    assert all(start < end for start, end in pairwise(edges))
    assert len(edges) <= 103
