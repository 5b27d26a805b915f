import uuid
from typing import Any

from sqlalchemy import String
from sqlalchemy.dialects.postgresql import ARRAY
from sqlmodel import Field

from opengrade_app.db.tables import Table

_Texts: Any = ARRAY(String)


class MaskingRule(Table, table=True):
    """A project without a row masks nothing."""

    project_id: uuid.UUID = Field(primary_key=True, foreign_key="projects.id", ondelete="CASCADE")
    emails: bool
    phones: bool
    cards: bool
    patterns: list[str] = Field(sa_type=_Texts)
    # Keys the tags that keep masked users apart. It never changes, and is in no response.
    salt: bytes
