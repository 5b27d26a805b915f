"""Listing, setting and removing a project's prices."""

import uuid
from collections.abc import Sequence

from sqlalchemy import select, true
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col

from opengrade_app import limits
from opengrade_app.db.locks import take_turn
from opengrade_app.db.tables import fetch
from opengrade_app.errors import PastLimit
from opengrade_app.price_overrides.models import PriceOverride
from opengrade_app.price_overrides.price_list import PriceList
from opengrade_app.price_overrides.schemas import Price, Prices, PriceView
from opengrade_app.prices.rates import Rates
from opengrade_app.traces.conditions import through_indexes
from opengrade_app.traces.models import SPANS, TRACES

_SURVEYED_TRACES = 2000
_UNPRICED_SHOWN = 50


def list_prices(session: Session, project_id: uuid.UUID) -> Prices:
    overrides = _overrides(session, project_id)
    prices = PriceList({price.model: Rates(price.input, price.output) for price in overrides})
    models = _lately_unpriced(session, project_id)
    unpriced = sorted(model for model in models if prices.own_rates(model) is None)
    return Prices(overrides=overrides, unpriced_models=unpriced[:_UNPRICED_SHOWN])


def set_price(session: Session, project_id: uuid.UUID, price: Price) -> PriceView:
    """It holds for spans that are sent after the commit. Stored costs stay as they are."""
    take_turn(session, "prices", project_id)
    others = [held for held in _overrides(session, project_id) if held.model != price.model]
    if len(others) >= limits.PRICE_OVERRIDES:
        raise PastLimit(
            f"A project can have {limits.PRICE_OVERRIDES} prices. Remove one, or end a name with * "
            "to cover several models."
        )
    row = PriceOverride(project_id=project_id, **price.model_dump()).model_dump()
    statement = (
        insert(PriceOverride)
        .values(row)
        .on_conflict_do_update(index_elements=["project_id", "model"], set_=price.model_dump())
    )
    return PriceView.model_validate(session.scalar(statement.returning(PriceOverride)))


def remove_price(session: Session, project_id: uuid.UUID, price_id: uuid.UUID | str) -> None:
    session.delete(fetch(session, PriceOverride, price_id, project_id=project_id))


def _overrides(session: Session, project_id: uuid.UUID) -> list[PriceView]:
    query = (
        select(PriceOverride).filter_by(project_id=project_id).order_by(col(PriceOverride.model))
    )
    return [PriceView.model_validate(row) for row in session.scalars(query)]


def _lately_unpriced(session: Session, project_id: uuid.UUID) -> Sequence[str]:
    latest = (
        select(TRACES.c.trace_id, TRACES.c.n_unpriced)
        .filter_by(project_id=project_id)
        .order_by(TRACES.c.start_time.desc())
        .limit(_SURVEYED_TRACES)
        .subquery()
    )
    # OFFSET 0 keeps this one index look-up for each trace.
    calls = (
        select(SPANS.c.model)
        .filter_by(project_id=project_id, trace_id=latest.c.trace_id, cost_usd=None)
        .where(SPANS.c.model.is_not(None), SPANS.c.total_tokens > 0)
        .offset(0)
        .lateral()
    )
    query = select(calls).select_from(latest.join(calls, true())).where(latest.c.n_unpriced > 0)
    with through_indexes(session):
        return session.scalars(query.distinct()).all()
