"""The dialog that takes a file. The browser keeps the file, and this words what the API saw."""

from dataclasses import dataclass, field

import reflex as rx
from reflex.event import EventSpec

from opengrade_app import jsontext
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.datasets.schemas import DatasetListing
from opengrade_app.datasets.service import list_datasets
from opengrade_app.db.engine import call
from opengrade_app.experiments.upload_columns import OUTPUT
from opengrade_app.experiments.upload_schemas import Uploaded, UploadPreview
from opengrade_app.metrics_sets.service import list_metrics_sets
from opengrade_app.schemas import Listing, parse
from state import figures, links
from state.frame import FrameState
from state.library import runnable_evaluators
from state.parts import Fact, Option

NEW_DATASET, MORE_ITEMS, NEW_EXPERIMENT = "upload-dataset", "upload-items", "upload-experiment"


@dataclass(frozen=True, kw_only=True)
class FileColumn:
    name: str
    target: str
    examples: list[str]


@dataclass(frozen=True, kw_only=True)
class Sheet:
    name: str = ""
    columns: list[FileColumn] = field(default_factory=list)
    bad_rows: list[Fact] = field(default_factory=list)
    bad_rows_title: str = ""
    notes: list[str] = field(default_factory=list)
    summary: str = ""
    can_import: bool = False


class UploadState(FrameState):
    action: rx.Field[str] = rx.field("")
    sheet: rx.Field[Sheet] = rx.field(default_factory=Sheet)
    n_files: rx.Field[int] = rx.field(0)
    """Goes up with each file, whose columns then get fresh controls."""
    datasets: rx.Field[list[Option]] = rx.field(default_factory=list)
    evaluators: rx.Field[list[Option]] = rx.field(default_factory=list)
    metrics_sets: rx.Field[list[Option]] = rx.field(default_factory=list)

    @rx.event
    @requires(Scope.WRITE)
    async def toggle(self, name: str, is_open: bool) -> None:
        self.open_dialog, self.problems, self.sheet = name if is_open else "", {}, Sheet()
        self.action = f"/api/v1/projects/{self._project_id}/uploads"
        if self.open_dialog != NEW_EXPERIMENT:
            return
        datasets = await call(list_datasets, self._project_id, DatasetListing())
        sets = await call(list_metrics_sets, self._project_id, Listing())
        self.datasets, self.metrics_sets = (
            [Option(label=f"{each.name} v{each.version}", value=str(each.id)) for each in found]
            for found in (datasets, sets)
        )
        self.evaluators = await runnable_evaluators(self._project_id)

    @rx.event
    @requires(Scope.WRITE)
    def show_preview(self, answer: str, is_new_file: bool) -> None:
        preview = parse(UploadPreview, jsontext.loads(answer))
        self.n_files += is_new_file
        self.sheet = _sheet(preview, makes_experiments=self.open_dialog == NEW_EXPERIMENT)
        self.problems = {self.open_dialog: preview.problem} if preview.problem else {}

    @rx.event
    @requires(Scope.WRITE)
    def show_refusal(self, message: str, is_new_file: bool) -> None:
        self.problems = {self.open_dialog: message}
        if is_new_file:
            self.sheet = Sheet()

    @rx.event
    @requires(Scope.WRITE)
    def finish(self, answer: str) -> EventSpec:
        done, home = parse(Uploaded, jsontext.loads(answer)), self.project.href
        self.open_dialog, self.sheet = "", Sheet()
        made = links.experiments(home) if done.experiment_ids else None
        return rx.redirect(made or links.dataset(home, done.dataset_id))


def _sheet(preview: UploadPreview, *, makes_experiments: bool) -> Sheet:
    n_outputs = sum(column.target == OUTPUT for column in preview.columns)
    parts = [figures.counted(preview.n_rows - preview.n_errors, "row")]
    if makes_experiments:
        parts.append(figures.counted(n_outputs, "experiment"))
    if preview.n_errors:
        parts.append(f"{figures.counted(preview.n_errors, 'bad row')} left out")
    first = f", the first {len(preview.errors):,}" if len(preview.errors) < preview.n_errors else ""
    return Sheet(
        name=preview.name,
        columns=[FileColumn(**dict(column)) for column in preview.columns],
        bad_rows=[Fact(label=f"Row {bad.row}", value=bad.message) for bad in preview.errors],
        bad_rows_title=f"{figures.counted(preview.n_errors, 'bad row')}{first}",
        notes=preview.notes,
        summary="" if preview.problem else " · ".join(parts),
        can_import=not preview.problem,
    )
