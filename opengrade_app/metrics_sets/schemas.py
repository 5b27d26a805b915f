import uuid
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field

from opengrade_app import limits
from opengrade_app.schemas import Input, Name, Note, View


class EntryInput(Input):
    """An entry that was read from a set can be sent back as it is, or changed."""

    kind: Name = Field(description="A built-in kind, or the name of the evaluator")
    enabled: bool = True
    threshold: float | None = None
    config: dict[str, Any] | None = None
    evaluator_id: uuid.UUID | None = None
    id: uuid.UUID | None = Field(default=None, description="Ignored")
    is_default: bool | None = Field(default=None, description="Ignored")


Entries = Annotated[list[EntryInput], Field(max_length=limits.EVALUATORS_AT_ONCE)]


class MetricsSetCreate(Input):
    name: Name
    description: Note | None = None
    entries: Entries = Field(default_factory=list)


class MetricsSetChange(Input):
    """What is left out stays as it is."""

    name: Name | None = None
    description: Note | None = None
    entries: Entries | None = None


class PackChange(Input):
    entries: Entries


class EntryView(View):
    id: uuid.UUID
    kind: str
    enabled: bool
    threshold: float | None
    config: dict[str, Any]
    evaluator_id: uuid.UUID
    is_default: bool


class MetricsSetView(View):
    id: uuid.UUID
    project_id: uuid.UUID
    name: str
    version: int
    description: str | None
    is_project_default: bool
    entries: list[EntryView]
    created_at: datetime
    updated_at: datetime
