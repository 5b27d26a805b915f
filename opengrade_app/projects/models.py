from sqlmodel import Field

from opengrade_app.db.tables import Record


class Project(Record, table=True):
    name: str
    slug: str = Field(unique=True)
