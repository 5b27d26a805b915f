"""Turning one file into a dataset and experiments."""

import uuid

from pydantic import Field

from opengrade_app import limits
from opengrade_app.datasets.schemas import RowProblem
from opengrade_app.schemas import Input, Name, View


class UploadPlan(Input):
    targets: list[str] | None = Field(
        default=None, description="Where each column goes, in order. By default, as suggested."
    )
    dataset_id: uuid.UUID | None = Field(default=None, description="By default, a new dataset")
    name: Name | None = Field(default=None, description="By default, the file's")
    replace: bool = False
    make_experiments: bool = Field(default=False, description="One for each actual_output column")
    evaluators: list[Name] = Field(
        default=[], max_length=limits.EVALUATORS_AT_ONCE, description="Names, or built-in kinds"
    )
    metrics_set_id: uuid.UUID | None = None


class ColumnPreview(View):
    name: str
    target: str
    examples: list[str] = Field(description="The start of its cell in each of the first rows")


class UploadPreview(View):
    name: str
    columns: list[ColumnPreview]
    n_rows: int
    n_errors: int = 0
    errors: list[RowProblem] = Field(default=[], description="The first 1,000 bad rows")
    problem: str | None = Field(default=None, description="Why the upload would be refused")
    notes: list[str] = Field(default=[])


class Uploaded(View):
    dataset_id: uuid.UUID
    experiment_ids: list[uuid.UUID]
    n_errors: int
    errors: list[RowProblem] = Field(description="The first 1,000 rows that were left out")
