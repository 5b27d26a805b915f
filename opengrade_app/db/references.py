"""Asks whether a row is in use, without importing the feature that uses it."""

import uuid

from sqlalchemy import Uuid, column, exists, table
from sqlmodel import Session, select


def is_referenced(session: Session, referrer: str, foreign_key: str, row_id: uuid.UUID) -> bool:
    """The answer lasts only while the row is locked, and whoever refers to it locks it too."""
    key = table(referrer, column(foreign_key, Uuid)).c[foreign_key]
    return session.exec(select(exists().where(key == row_id))).one()
