"""Downloads. They are read a batch to a transaction, so a slow reader holds no connection."""

import uuid
from collections.abc import Iterator
from typing import NamedTuple

from sqlmodel import Session, col

from opengrade_app.datasets.files.columns import ITEM_FIELDS
from opengrade_app.datasets.files.writing import write_items_csv, write_jsonl
from opengrade_app.datasets.items import read_items
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.datasets.schemas import ExportFormat, ItemView
from opengrade_app.datasets.service import get_dataset
from opengrade_app.db.engine import transaction
from opengrade_app.schemas import Window

BATCH_ITEMS = 1000


class Download(NamedTuple):
    # Without the extension.
    name: str
    format: ExportFormat
    chunks: Iterator[bytes]


def export_dataset(
    session: Session,
    dataset_id: uuid.UUID | str,
    format: ExportFormat,
    *,
    project_id: uuid.UUID | None = None,
) -> Download:
    """A file that imports to equal content."""
    dataset = get_dataset(session, dataset_id, project_id=project_id)
    write = write_items_csv if format == "csv" else write_jsonl
    records = (
        {field: getattr(item, field) for field in ITEM_FIELDS}
        for batch in item_batches(dataset.id)
        for item in batch
    )
    return Download(f"{dataset.name}-v{dataset.version}", format, write(records))


def item_batches(dataset_id: uuid.UUID) -> Iterator[list[ItemView]]:
    after = 0
    while True:
        with transaction() as session:
            following = col(DatasetItem.position) > after
            items = read_items(session, dataset_id, Window(limit=BATCH_ITEMS), following)
        if not items:
            return
        after = items[-1].position
        yield items
