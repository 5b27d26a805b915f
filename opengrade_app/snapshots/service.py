import hashlib
import uuid
from pathlib import PurePath

from sqlmodel import Session, select

from opengrade_app import jsontext
from opengrade_app.datasets.importing import import_file
from opengrade_app.datasets.models import Dataset
from opengrade_app.datasets.schemas import DatasetCreate, DatasetView, ImportResult
from opengrade_app.datasets.service import create_dataset
from opengrade_app.datasets.versions import fork, freeze, lock_tip
from opengrade_app.db.families import lock_newest
from opengrade_app.errors import Invalid
from opengrade_app.schemas import checked_name
from opengrade_app.snapshots.models import DatasetSnapshot

_NAMED_ROWS = 5


def ensure_snapshot(
    session: Session, project_id: uuid.UUID, name: str, filename: str, content: bytes
) -> DatasetView:
    """The frozen version that holds this file's rows and no others, made now if there is none.

    No other version loses an item, so branches whose files differ can share a name.
    """
    name = checked_name(jsontext.storable(name), "A dataset")
    file_hash = jsontext.digest([PurePath(filename).suffix, hashlib.sha256(content).hexdigest()])
    newest = lock_newest(session, Dataset, project_id, name)
    family = select(Dataset).where(Dataset.project_id == project_id, Dataset.name == name)
    same = family.join(DatasetSnapshot).where(DatasetSnapshot.file_hash == file_hash)
    if found := session.exec(same).first():
        return DatasetView.model_validate(found)
    if newest:
        version_id = fork(session, lock_tip(session, newest), with_items=False).id
    else:
        version_id = create_dataset(session, project_id, DatasetCreate(name=name)).id
    _refuse_unless_whole(name, import_file(session, version_id, filename, content))
    session.add(DatasetSnapshot(dataset_id=version_id, file_hash=file_hash))
    return DatasetView.model_validate(freeze(session, version_id))


def _refuse_unless_whole(name: str, imported: ImportResult) -> None:
    """A row that was left out would be a test that silently stopped running."""
    if imported.n_errors:
        rows = " ".join(f"Row {each.row}: {each.message}" for each in imported.errors[:_NAMED_ROWS])
        more = imported.n_errors - _NAMED_ROWS
        rest = f" And {more:,} more." if more > 0 else ""
        raise Invalid(f"'{name}' has rows that cannot be read. {rows}{rest}")
    if not imported.created:
        raise Invalid(f"'{name}' has no rows. Add one.")
