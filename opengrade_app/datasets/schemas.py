import uuid
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from opengrade_app import limits
from opengrade_app.schemas import Input, Listing, Name, Note, StoredMetadata, View, Window
from opengrade_app.traces.record import canonical_id

TraceId = Annotated[Name, AfterValidator(canonical_id)]
TaskType = Literal["generic", "rag_qa", "rag_chat", "classification", "agent_tools"]
ExportFormat = Literal["csv", "jsonl"]


class DatasetCreate(Input):
    name: Name
    description: Note | None = None
    task_type: TaskType = "generic"


class DatasetListing(Listing):
    task_type: TaskType | None = None
    latest: bool = Field(default=False, description="Only the newest version of each name")


class DatasetView(View):
    id: uuid.UUID
    project_id: uuid.UUID
    name: str
    description: str | None
    task_type: str
    version: int
    immutable: bool
    forked_from_dataset_id: uuid.UUID | None
    n_items: int
    created_at: datetime


class ItemCreate(Input):
    input: Any
    expected_output: Any = None
    actual_output: Any = None
    context: Any = None
    metadata: dict[str, Any] | None = None
    key: Name | None = Field(default=None, description="Your own id, unique in the dataset")
    source_trace_id: TraceId | None = None

    @field_validator("input")
    @classmethod
    def _not_null(cls, value: Any) -> Any:
        if value is None:
            raise ValueError("an item needs an input")
        return value

    @field_validator("key", mode="before")
    @classmethod
    def _number_as_text(cls, value: Any) -> Any:
        return str(value) if type(value) is int else value


class ItemBatch(Input):
    items: list[ItemCreate] = Field(min_length=1)


class ItemView(View):
    id: uuid.UUID
    dataset_id: uuid.UUID
    position: int
    key: str | None
    input: Any
    expected_output: Any
    actual_output: Any
    context: Any
    metadata: StoredMetadata
    source_trace_id: str | None
    created_at: datetime


class ItemListing(Window):
    limit: int | None = Field(default=100, ge=1, le=limits.PAGE_ROWS)
    search: str | None = Field(
        default=None, description="Text in the key, input or expected output"
    )


class ItemPage(View):
    items: list[ItemView]
    total: int


class DatasetDetail(DatasetView):
    items: list[ItemView]


class DatasetWrite(View):
    """The version that a write went to."""

    dataset_id: uuid.UUID
    version: int
    forked_from_dataset_id: uuid.UUID | None = Field(
        description="The version asked for, when the write had to go to a later one"
    )


class ItemsAdded(DatasetWrite):
    created: int
    items: list[ItemView]


class RowProblem(View):
    row: int
    message: str


class ImportResult(DatasetWrite):
    created: int
    n_errors: int
    errors: list[RowProblem] = Field(description="The first 1,000 rows that were left out")


class ColumnMapping(Input):
    mapping: dict[str, str]
