"""What a rule can watch, read through monitoring so that the numbers are the page's own."""

import uuid
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlmodel import Session, col

from opengrade_app.alerts.schemas import AlertMetric, Watch
from opengrade_app.monitoring import score_sums
from opengrade_app.monitoring.health import health_over_time
from opengrade_app.monitoring.schemas import Health, ScoreFigures, Window
from opengrade_app.monitoring.selection import Selection, select_traffic
from opengrade_app.scores.models import Score
from opengrade_app.scores.schemas import Source

# These grow with the length of the window.
TOTALS = {AlertMetric.TRAFFIC, AlertMetric.COST, AlertMetric.TOKENS, AlertMetric.NEEDS_REVIEW}
RATES = {AlertMetric.ERROR_RATE, AlertMetric.SCORE_FAIL_RATE, AlertMetric.JUDGE_ERROR_RATE}
OF_A_NAMED_SCORE = {AlertMetric.SCORE_MEAN, AlertMetric.SCORE_FAIL_RATE}


class Reading(NamedTuple):
    value: float | None
    samples: int


def _share(part: int, rest: int) -> Reading:
    return Reading(part / (part + rest) if part + rest else None, part + rest)


_OF_TRACES: dict[AlertMetric, Callable[[Health], float | None]] = {
    AlertMetric.ERROR_RATE: lambda health: health.error_rate,
    AlertMetric.LATENCY_P50: lambda health: health.latency.p50_ms,
    AlertMetric.LATENCY_P90: lambda health: health.latency.p90_ms,
    AlertMetric.LATENCY_P99: lambda health: health.latency.p99_ms,
    AlertMetric.TRAFFIC: lambda health: health.n_traces,
    # Calls with no known price are not free.
    AlertMetric.COST: lambda health: health.cost_usd if health.n_unpriced else health.cost_usd or 0,
    AlertMetric.TOKENS: lambda health: health.total_tokens or 0,
}
OF_SCORES: dict[AlertMetric, Callable[[ScoreFigures], Reading]] = {
    AlertMetric.SCORE_MEAN: lambda scores: Reading(scores.mean, scores.n),
    AlertMetric.SCORE_FAIL_RATE: lambda scores: _share(scores.n_failed, scores.n_passed),
    AlertMetric.JUDGE_ERROR_RATE: lambda scores: _share(scores.n_error, scores.n),
}


def read_metric(
    session: Session, project_id: uuid.UUID, watch: Watch, edges: Sequence[datetime]
) -> list[Reading]:
    """The metric between each two edges. `needs_review` has no series, and takes only two."""
    window = Window.model_construct(
        since=edges[0], until=edges[-1], environment=watch.environment, version=watch.version
    )
    selection = select_traffic(session, project_id, window)
    if watch.metric in OF_SCORES:
        return [OF_SCORES[watch.metric](each) for each in _scores(session, selection, watch, edges)]
    _in_all, over_time = health_over_time(session, selection, edges)
    if watch.metric == AlertMetric.NEEDS_REVIEW:
        count = score_sums.count_needing_review(session, selection)
        return [Reading(count, max(count, over_time[0].n_traces))]
    return [Reading(_OF_TRACES[watch.metric](health), health.n_traces) for health in over_time]


def _scores(
    session: Session, selection: Selection, watch: Watch, edges: Sequence[datetime]
) -> list[ScoreFigures]:
    source = Source.JUDGE if watch.metric == AlertMetric.JUDGE_ERROR_RATE else watch.score_source
    wanted = ((Score.name, watch.score_name), (Score.source, source))
    only = [col(column) == value for column, value in wanted if value]
    split = score_sums.sums_over_time(session, selection, edges, *only).values()
    return [
        score_sums.added(parts[number] for parts in split if number in parts).figures()
        for number in range(1, len(edges))
    ]
