import uuid

from sqlmodel import Field

from opengrade_app.db.tables import Table


class DatasetSnapshot(Table, table=True):
    """The file that a frozen dataset version was made from."""

    dataset_id: uuid.UUID = Field(primary_key=True, foreign_key="datasets.id", ondelete="CASCADE")
    file_hash: str
