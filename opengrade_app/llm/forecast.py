"""What some requests are likely to cost, without making them."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlmodel import Session

from opengrade_app.llm import cache
from opengrade_app.llm.connection import Connection
from opengrade_app.llm.exchange import Request
from opengrade_app.llm.occasion import Occasion
from opengrade_app.llm.plan import Plan, plan_for


@dataclass(frozen=True, slots=True)
class Forecast:
    """`cost_usd` is None if a model has no price."""

    n_calls: int
    tokens: int
    cost_usd: float | None


def forecast(
    session: Session, requests: Sequence[Request], occasion: Occasion, connection: Connection
) -> Forecast:
    """Requests that are cached, repeated or cannot be sent cost nothing."""
    planned = (plan_for(request, connection, occasion) for request in requests)
    plans = {plan.cache_key: plan for plan in planned if isinstance(plan, Plan)}
    known = cache.recall(session, [(key, None) for key in plans])
    unpaid = [plan for plan, row in zip(plans.values(), known, strict=True) if row is None]
    tokens, costs = 0, []
    for plan in unpaid:
        given, written = plan.likely_tokens()
        rates = connection.rates(plan.model, given)
        tokens += given + written
        costs.append(rates and rates.cost(given, written))
    return Forecast(len(unpaid), tokens, None if None in costs else sum(costs))
