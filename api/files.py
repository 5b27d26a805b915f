"""Uploads and downloads."""

from typing import Annotated
from urllib.parse import quote

from fastapi import Form, UploadFile
from fastapi.responses import StreamingResponse

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app import jsontext
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.datasets import exporting, importing
from opengrade_app.datasets.schemas import ColumnMapping, ExportFormat, ImportResult
from opengrade_app.experiments import uploads
from opengrade_app.experiments.exporting import export_results
from opengrade_app.experiments.output_files import import_outputs
from opengrade_app.experiments.output_schemas import OutputsImported
from opengrade_app.experiments.upload_schemas import Uploaded, UploadPlan, UploadPreview
from opengrade_app.schemas import parse

router = make_router("Files")

MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}
A_FILE: dict[int | str, dict[str, object]] = {
    200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}
}
MappingField = Annotated[str, Form(description='JSON, such as {"Frage": "input"}')]
PlanField = Annotated[str, Form(description='JSON, such as {"make_experiments": true}')]


@router.post("/projects/{project_id}/uploads/preview")
@requires(Scope.WRITE)
def preview_upload(
    db: Db, project: CurrentProject, file: UploadFile, plan: PlanField = "{}"
) -> UploadPreview:
    """A file's columns, where each would go, and its bad rows. Nothing is stored."""
    return uploads.preview_upload(db, project.id, *_read(file), _plan(plan))


@router.post("/projects/{project_id}/uploads", status_code=201)
@requires(Scope.WRITE)
def upload(db: Db, project: CurrentProject, file: UploadFile, plan: PlanField = "{}") -> Uploaded:
    """Make a dataset of a file, and a scored experiment of each output column, in one step."""
    return uploads.upload(db, project.id, *_read(file), _plan(plan))


@router.post("/datasets/{dataset_id}/items/import")
@requires(Scope.WRITE)
def import_items(
    db: Db, dataset_id: str, file: UploadFile, mapping: MappingField = "{}", replace: bool = False
) -> ImportResult:
    """Add the rows of a CSV, TSV, JSON, JSONL or XLSX file, or `replace` the items with them."""
    return importing.import_file(
        db, dataset_id, *_read(file), mapping=_mapping(mapping), replace=replace
    )


@router.get("/datasets/{dataset_id}/export", response_class=StreamingResponse, responses=A_FILE)
@requires(Scope.READ)
def export_items(db: Db, dataset_id: str, format: ExportFormat = "csv") -> StreamingResponse:
    """A version's items, as a file that imports to equal content."""
    return send(exporting.export_dataset(db, dataset_id, format))


@router.post("/experiments/{experiment_id}/outputs/import")
@requires(Scope.WRITE)
def import_experiment_outputs(
    db: Db, experiment_id: str, file: UploadFile, mapping: MappingField = "{}"
) -> OutputsImported:
    """Store the outputs in a file, each under the item with its row's key or input."""
    return import_outputs(db, experiment_id, *_read(file), mapping=_mapping(mapping))


@router.get(
    "/experiments/{experiment_id}/export", response_class=StreamingResponse, responses=A_FILE
)
@requires(Scope.READ)
def export_experiment(
    db: Db, experiment_id: str, format: ExportFormat = "csv"
) -> StreamingResponse:
    """A row for each item and repeat, with its output and current scores."""
    return send(export_results(db, experiment_id, format))


def send(download: exporting.Download) -> StreamingResponse:
    filename = quote(f"{download.name}.{download.format}", safe="")
    return StreamingResponse(
        download.chunks,
        media_type=MEDIA_TYPES[download.format],
        headers={"Content-Disposition": f"attachment; filename*=UTF-8''{filename}"},
    )


def _read(file: UploadFile) -> tuple[str, bytes]:
    return file.filename or "", file.file.read()


def _plan(text: str) -> UploadPlan:
    return parse(UploadPlan, jsontext.loads(text))


def _mapping(text: str) -> dict[str, str]:
    return parse(ColumnMapping, {"mapping": jsontext.loads(text)}).mapping
