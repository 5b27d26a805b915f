"""Totals and percentiles of production traces. Experiments' traces are left out."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Float, Row, Select, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import Session

from opengrade_app.monitoring.schemas import Health, Latency, RateInterval
from opengrade_app.monitoring.selection import Selection, bucket_number
from opengrade_app.traces.models import TRACES
from opengrade_app.traces.rollup import COST_DIGITS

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


def health_query(selection: Selection) -> Select[Any]:
    return select(*_HEALTH).where(*selection.matching, selection.covers(TRACES.c.start_time))


def health_over_time(
    session: Session, selection: Selection, edges: Sequence[datetime]
) -> tuple[Health, list[Health]]:
    """In all, and between each two edges."""
    number = bucket_number(TRACES.c.start_time, edges)
    grouped = health_query(selection).add_columns(number.label("number"))
    # ROLLUP adds the row for the whole window, which has no number.
    rows = {row.number: row for row in session.execute(grouped.group_by(func.rollup(number)))}
    return health_of(rows[None]), [health_of(rows.get(each)) for each in range(1, len(edges))]


def health_of(row: Row[Any] | None) -> Health:
    """With no row, that of no traffic."""
    totals = row._asdict() if row else {}
    n_traces, n_errors = totals.get("n_traces", 0), totals.get("n_errors", 0)
    percentiles = totals.get("percentiles") or [None] * len(_PERCENTILES)
    cost = totals.get("cost_usd")
    return Health(
        n_traces=n_traces,
        n_errors=n_errors,
        error_rate=n_errors / n_traces if n_traces else None,
        error_rate_ci=RateInterval.of(n_errors, n_traces),
        latency=Latency(
            **{
                name: value and round(value, 3)
                for name, value in zip(_PERCENTILES, percentiles, strict=True)
            }
        ),
        n_unpriced=totals.get("n_unpriced", 0),
        cost_usd=cost and round(cost, COST_DIGITS),
        **{column: totals.get(column) for column in _TOKENS},
    )
