import uuid
from datetime import datetime
from typing import Any

from sqlalchemy import String
from sqlmodel import Field

from opengrade_app.db.tables import Table

_Id: Any = String(collation="C")


class EarlyLog(Table, table=True):
    """Log records that wait for their span. One that was not sampled never comes."""

    project_id: uuid.UUID = Field(primary_key=True, foreign_key="projects.id", ondelete="CASCADE")
    trace_id: str = Field(primary_key=True, sa_type=_Id)
    span_id: str = Field(primary_key=True, sa_type=_Id)
    digest: bytes = Field(primary_key=True)
    records: bytes
    received_at: datetime = Field(index=True)
