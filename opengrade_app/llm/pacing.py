"""Spaces calls evenly in time, so that every process together keeps to the rate limits."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import func
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col

from opengrade_app.llm.models import ModelPace
from opengrade_app.llm.options import Options


def spacing(options: Options, tokens: int) -> float:
    """The seconds of allowance that one call uses up, under the tighter of the two limits."""
    limits = ((1, options.requests_per_minute), (tokens, options.tokens_per_minute))
    # Providers count by the minute, so no call uses up more than one.
    return max((60 * min(used / limit, 1) for used, limit in limits if limit), default=0.0)


def book(session: Session, calls: Sequence[tuple[str, float]]) -> list[float]:
    """For each address and spacing, the seconds that its call has to wait."""
    waits = {}
    for address in sorted({address for address, _ in calls}):
        total = timedelta(seconds=sum(seconds for each, seconds in calls if each == address))
        first = insert(ModelPace).values(address=address, free_at=func.now() + total)
        later = {"free_at": func.greatest(ModelPace.free_at, func.now()) + total}
        booked = first.on_conflict_do_update(index_elements=["address"], set_=later)
        clock = func.clock_timestamp()
        free_at, moment = session.execute(booked.returning(col(ModelPace.free_at), clock)).one()
        waits[address] = (free_at - total - moment).total_seconds()
    turns = []
    for address, seconds in calls:
        turns.append(waits[address])
        waits[address] += seconds
    return turns
