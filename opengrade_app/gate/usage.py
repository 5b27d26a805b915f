"""Bounds on the latency and cost that outputs report in their context."""

import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from sqlmodel import Session, col

from opengrade_app.comparison.coverage import too_many_missing
from opengrade_app.comparison.wording import counted
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.experiments.answers import read_answers
from opengrade_app.experiments.schemas import ExperimentView
from opengrade_app.gate.checks import Figure, check_bound, check_change
from opengrade_app.gate.policy import CostRule, LatencyRule
from opengrade_app.gate.schemas import Check, CheckStatus

_ITEMS_AT_ONCE = 2000


class Request(NamedTuple):
    """One repeat of one item."""

    latency_ms: float | None
    cost_usd: float | None
    failed: bool


Requests = Mapping[uuid.UUID, list[Request]]


def load_requests(session: Session, experiment: ExperimentView) -> Requests:
    """Read in batches, so that the outputs' text is never all in memory."""
    requests: dict[uuid.UUID, list[Request]] = {}
    position = 0
    while answers := read_answers(
        session,
        experiment.id,
        experiment.dataset_id,
        col(DatasetItem.position) > position,
        limit=_ITEMS_AT_ONCE,
    ):
        for answer in answers:
            usage = answer.sample.usage
            # An item that brings its own documents is no failure, even with no output.
            failed = answer.sample.failure is not None or answer.sample.output is None
            request = Request(usage.latency_ms, usage.cost_usd, failed)
            requests.setdefault(answer.item_id, []).append(request)
        position = answers[-1].position
    return requests


def measure_usage(session: Session, experiment: ExperimentView) -> tuple[Figure, Figure]:
    """The p95 latency and the mean cost, as a gate sees them."""
    by_item = load_requests(session, experiment)
    requests = requests_of(by_item, by_item.keys())
    return _p95_latency(requests), _mean_cost(requests)


def requests_of(requests: Requests, item_ids: Iterable[uuid.UUID]) -> list[Request]:
    return [request for item_id in item_ids for request in requests.get(item_id, ())]


def check_usage(
    latency: LatencyRule | None, cost: CostRule | None, ours: list[Request], theirs: list[Request]
) -> Iterator[Check]:
    def check(
        name: str,
        measure: Callable[[list[Request]], Figure],
        most: float | None,
        rise: float | None,
    ) -> Iterator[Check]:
        figure = measure(ours)
        if most is not None:
            yield check_bound(name, figure, most)
        if rise is not None:
            yield check_change(name, figure, measure(theirs), "max_increase_pct", rise)

    if latency:
        yield from check("latency.p95", _p95_latency, latency.p95_max_ms, latency.max_increase_pct)
    if cost:
        most = cost.max_per_request_usd
        yield from check("cost.per_request", _mean_cost, most, cost.max_increase_pct)


def _p95_latency(requests: list[Request]) -> Figure:
    known = [request.latency_ms for request in requests if request.latency_ms is not None]
    # These may be the time-outs, the slowest of all.
    lost = sum(request.failed and request.latency_ms is None for request in requests)
    problem = _unknown_share("latency_ms", len(known), len(requests))
    if lost:
        problem = f"{counted(lost, 'request')} gave no output and no latency_ms, so p95 is unknown"
    return Figure(
        what=f"the p95 latency of {counted(len(known), 'request')}",
        value=float(np.percentile(np.array(known, dtype=np.float64), 95)) if known else None,
        unit=" ms",
        problem=problem,
        status_with_problem=CheckStatus.FAILED if lost else CheckStatus.UNAVAILABLE,
    )


def _mean_cost(requests: list[Request]) -> Figure:
    known = [request.cost_usd for request in requests if request.cost_usd is not None]
    return Figure(
        what=f"the mean cost of {counted(len(known), 'request')}",
        # Divided first, so that the sum cannot overflow.
        value=math.fsum(cost / len(known) for cost in known) if known else None,
        unit=" USD",
        problem=_unknown_share("cost_usd", len(known), len(requests)),
    )


def _unknown_share(field: str, known: int, n: int) -> str | None:
    if not known:
        return f"no output has {field} in its context"
    if not too_many_missing(n - known, n):
        return None
    return f"only {known:,} of {counted(n, 'output')} have {field} in their context"
