from typing import Annotated

from fastapi import Form, UploadFile

from api.dependencies import CurrentProject, Db
from api.routing import make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.datasets.schemas import DatasetView
from opengrade_app.snapshots import service

router = make_router("Datasets")


@router.put("/projects/{project_id}/datasets")
@requires(Scope.WRITE)
def ensure_dataset_from_file(
    db: Db, project: CurrentProject, name: Annotated[str, Form()], file: UploadFile
) -> DatasetView:
    """The version of a name that holds just this file's rows. The same file gives the same one."""
    return service.ensure_snapshot(db, project.id, name, file.filename or "", file.file.read())
