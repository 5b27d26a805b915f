"""Locks on things that have no row of their own yet."""

from sqlalchemy import func
from sqlmodel import Session, select


def take_turn(session: Session, *subject: object) -> None:
    """Wait until no other transaction works on this subject, and hold it until the commit."""
    key = func.hashtextextended("/".join(map(str, subject)), 0)
    session.exec(select(func.pg_advisory_xact_lock(key)))
