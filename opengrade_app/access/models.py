import uuid
from datetime import datetime

from sqlmodel import Field

from opengrade_app.db.tables import Record


class ApiKey(Record, table=True):
    name: str
    scope: str
    prefix: str = Field(index=True)
    key_hash: str
    last_used_at: datetime | None = None
    revoked_at: datetime | None = None


class BrowserSession(Record, table=True):
    token_hash: str = Field(unique=True)
    # Null for a session opened with OPENGRADE_API_KEY.
    api_key_id: uuid.UUID | None = Field(foreign_key="api_keys.id", ondelete="CASCADE")
    expires_at: datetime
