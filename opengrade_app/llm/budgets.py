"""Budgets that hold across processes: reserve the most a call can cost, then settle what it did."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from enum import Enum

from sqlalchemy import delete, func
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col, select

from opengrade_app.db.bulk import among
from opengrade_app.db.locks import take_turn
from opengrade_app.db.tables import now
from opengrade_app.llm.models import BudgetHold, BudgetTotal
from opengrade_app.llm.occasion import Budget
from opengrade_app.llm.options import Options

_GRACE_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Hold:
    budget: Budget
    amount: float
    seconds: float
    id: uuid.UUID = field(default_factory=uuid.uuid4)


class Room(Enum):
    HELD = "held"
    # It may fit once the calls in flight have settled for less than they reserved.
    NOT_YET = "not yet"
    NONE = "none"


def daily(options: Options, *, is_priced: bool) -> Budget:
    unit, limit = ("usd", options.daily_budget_usd)
    size = f"${limit:,g}"
    if not is_priced:
        unit, limit = ("tokens", options.daily_budget_tokens)
        size = f"{limit:,} tokens"
    refusal = f"The daily budget of {size} has no room for this call. It renews at midnight UTC."
    return Budget(f"day/{now().date()}/{unit}", limit, unit, refusal)


def spent(session: Session, budget: Budget) -> float:
    return _standing(session, budget.name)[0]


def fit(session: Session, holds: Sequence[Hold]) -> list[bool]:
    """Whether each could still be reserved, now or once the calls in flight have settled."""
    gone = {budget: spent(session, budget) for budget in {hold.budget for hold in holds}}
    return [gone[hold.budget] + hold.amount <= hold.budget.limit for hold in holds]


def reserve(session: Session, holds: Sequence[Hold]) -> list[Room]:
    standings = {}
    for name in sorted({hold.budget.name for hold in holds}):
        take_turn(session, "budget", name)
        standings[name] = _standing(session, name)
    rooms, rows = [], []
    for hold in holds:
        name = hold.budget.name
        gone, in_flight = standings[name]
        if gone + hold.amount > hold.budget.limit:
            rooms.append(Room.NONE)
        elif gone + in_flight + hold.amount > hold.budget.limit:
            rooms.append(Room.NOT_YET)
        else:
            rooms.append(Room.HELD)
            standings[name] = (gone, in_flight + hold.amount)
            expiry = func.now() + timedelta(seconds=hold.seconds + _GRACE_SECONDS)
            rows.append({"id": hold.id, "name": name, "amount": hold.amount, "expires_at": expiry})
    if rows:
        session.execute(insert(BudgetHold).values(rows))
    return rooms


def settle(session: Session, charges: Sequence[tuple[Hold, float]]) -> list[None]:
    """Put each real charge in place of its hold. Twice is the same as once."""
    amounts = {hold.id: amount for hold, amount in charges}
    released = delete(BudgetHold).where(among(BudgetHold.id, amounts))
    totals: dict[str, float] = defaultdict(float)
    for hold_id, name in session.execute(
        released.returning(col(BudgetHold.id), col(BudgetHold.name))
    ):
        totals[name] += amounts[hold_id]
    for name, amount in sorted(totals.items()):
        added = insert(BudgetTotal).values(name=name, spent=amount)
        more = {"spent": BudgetTotal.spent + amount}
        session.execute(added.on_conflict_do_update(index_elements=["name"], set_=more))
    return [None] * len(charges)


def _standing(session: Session, name: str) -> tuple[float, float]:
    """What is spent and what is in flight, in one statement so that no settling falls between."""
    settled = select(BudgetTotal.spent).where(BudgetTotal.name == name).scalar_subquery()
    held = func.sum(BudgetHold.amount)
    is_late = col(BudgetHold.expires_at) < func.now()
    query = select(settled, held.filter(is_late), held.filter(~is_late))
    total, abandoned, in_flight = session.exec(query.where(BudgetHold.name == name)).one()
    return (total or 0) + (abandoned or 0), in_flight or 0
