import uuid
from datetime import datetime

from sqlmodel import Field

from opengrade_app.db.tables import Table


class RetentionSetting(Table, table=True):
    project_id: uuid.UUID = Field(foreign_key="projects.id", ondelete="CASCADE", primary_key=True)
    # Null leaves it to the server's setting.
    retention_days: int | None = None
    due_at: datetime
