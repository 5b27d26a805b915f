"""From one file to a dataset and scored experiments, all in one transaction.

The preview and the upload each get the whole file and make the same checks, so nothing is kept
between them.
"""

import uuid
from dataclasses import dataclass, field
from pathlib import PurePath

from sqlmodel import Session

from opengrade_app import jsontext, limits
from opengrade_app.datasets.editing import append
from opengrade_app.datasets.files.items import rows_to_items
from opengrade_app.datasets.files.reading import read_table
from opengrade_app.datasets.files.table import Table
from opengrade_app.datasets.importing import check_items, first_problems, store_items
from opengrade_app.datasets.items import item_ids_in_order
from opengrade_app.datasets.models import Dataset
from opengrade_app.datasets.schemas import DatasetCreate, ItemCreate
from opengrade_app.datasets.service import create_dataset
from opengrade_app.datasets.versions import lock_tip
from opengrade_app.db.tables import fetch
from opengrade_app.errors import Invalid
from opengrade_app.experiments.evaluation import start_evaluation
from opengrade_app.experiments.output_files import match_rows, outputs_of
from opengrade_app.experiments.outputs import upsert_outputs
from opengrade_app.experiments.schemas import ExperimentCreate
from opengrade_app.experiments.service import create_experiment
from opengrade_app.experiments.upload_columns import Columns, choose_columns
from opengrade_app.experiments.upload_schemas import (
    ColumnPreview,
    Uploaded,
    UploadPlan,
    UploadPreview,
)
from opengrade_app.metrics_sets.editing import choose_evaluators
from opengrade_app.schemas import checked_name

_EXAMPLE_ROWS = 3
_EXAMPLE_CHARACTERS = 80


@dataclass
class _Rows:
    """By row number. A good row has a new item, or else the id of the item that it answers."""

    problems: dict[int, str]
    items: dict[int, ItemCreate] = field(default_factory=dict)
    item_ids: dict[int, uuid.UUID] = field(default_factory=dict)


def preview_upload(
    session: Session, project_id: uuid.UUID, filename: str, content: bytes, plan: UploadPlan
) -> UploadPreview:
    table = read_table(filename, content)
    columns = choose_columns(table.columns, plan)
    shown = UploadPreview(
        name=_name(filename),
        columns=[_column(table, name, target) for name, target in columns.targets.items()],
        n_rows=len(table.rows),
    )
    dataset = _dataset(session, project_id, plan)
    try:
        rows = _check_rows(session, table, columns, dataset, plan)
    except Invalid as error:
        # The columns are still shown, so that the mapping can be put right.
        shown.problem = str(error)
        return shown
    shown.errors, shown.n_errors = first_problems(rows.problems), len(rows.problems)
    shown.problem = _refusal(rows, table, plan)
    shown.notes = [
        f"Several columns go to {target}. Where a row fills more than one, only one counts."
        for target in columns.shared_targets()
    ]
    if dataset and rows.item_ids and (missing := dataset.n_items - len({*rows.item_ids.values()})):
        shown.notes.append(
            f"The file has no row for {missing:,} of the dataset's {dataset.n_items:,} items. "
            "Each will count as a failure."
        )
    return shown


def upload(
    session: Session, project_id: uuid.UUID, filename: str, content: bytes, plan: UploadPlan
) -> Uploaded:
    """Bad rows are left out, except where that would lose an item or score one as a failure."""
    table = read_table(filename, content)
    columns = choose_columns(table.columns, plan)
    name = checked_name(plan.name or _name(filename), "An upload")
    dataset = _dataset(session, project_id, plan)
    rows = _check_rows(session, table, columns, dataset, plan)
    if refusal := _refusal(rows, table, plan):
        first = first_problems(rows.problems)[0]
        raise Invalid(f"{refusal} Row {first.row}: {first.message}")
    items = list(rows.items.values())
    if dataset is None:
        dataset_id = create_dataset(session, project_id, DatasetCreate(name=name)).id
        append(session, fetch(session, Dataset, dataset_id), items)
        rows.item_ids = dict(zip(rows.items, item_ids_in_order(session, dataset_id), strict=True))
    elif plan.make_experiments:
        dataset_id = dataset.id
    else:
        dataset_id = store_items(session, dataset, items, replace=plan.replace).id
    experiment_ids: list[uuid.UUID] = []
    evaluator_ids = choose_evaluators(session, project_id, plan.metrics_set_id, plan.evaluators)
    for output in columns.outputs:
        new = ExperimentCreate(
            name=output[: limits.NAME_CHARACTERS].strip() or name if columns.outputs[1:] else name,
            dataset_id=dataset_id,
            metrics_set_id=plan.metrics_set_id,
            baseline_experiment_id=experiment_ids[0] if experiment_ids else None,
        )
        experiment_ids.append(create_experiment(session, project_id, new).id)
        outputs, _problems = outputs_of(rows.item_ids, columns.answers(table.rows, output))
        upsert_outputs(session, experiment_ids[-1], outputs)
        if evaluator_ids:
            start_evaluation(session, experiment_ids[-1], evaluator_ids)
    return Uploaded(
        dataset_id=dataset_id,
        experiment_ids=experiment_ids,
        n_errors=len(rows.problems),
        errors=first_problems(rows.problems),
    )


def _dataset(session: Session, project_id: uuid.UUID, plan: UploadPlan) -> Dataset | None:
    """The version whose items are answered, or the newest one, which new items follow."""
    if plan.dataset_id is None:
        return None
    asked = fetch(session, Dataset, plan.dataset_id, project_id=project_id)
    return asked if plan.make_experiments else lock_tip(session, asked)


def _check_rows(
    session: Session, table: Table, columns: Columns, dataset: Dataset | None, plan: UploadPlan
) -> _Rows:
    read = rows_to_items(table, columns.item_mapping())
    columns.check()
    if dataset and plan.make_experiments:
        item_ids, problems = match_rows(session, dataset.id, read)
        rows = _Rows(problems, item_ids=item_ids)
    else:
        items, problems = check_items(session, read, dataset, replace=plan.replace)
        rows = _Rows(problems, items=items)
    # New items have no ids yet, and any will do to check an output.
    item_ids = rows.item_ids or {row: uuid.UUID(int=row) for row in rows.items}
    # All of a row's outputs have the same context and figures, which is all that can be wrong.
    for output in columns.outputs[:1]:
        rows.problems |= outputs_of(item_ids, columns.answers(table.rows, output))[1]
    rows.items = {row: item for row, item in rows.items.items() if row not in rows.problems}
    return rows


def _refusal(rows: _Rows, table: Table, plan: UploadPlan) -> str | None:
    if len(rows.problems) == len(table.rows):
        return "No row can be imported."
    if rows.problems and plan.dataset_id and plan.make_experiments:
        return "Correct the bad rows first: an item whose row is left out would count as a failure."
    if rows.problems and plan.dataset_id and plan.replace:
        return "Correct the bad rows first: the items that they should replace would be lost."
    return None


def _column(table: Table, name: str, target: str) -> ColumnPreview:
    cells = (jsontext.as_text(row.cells.get(name)) for row in table.rows[:_EXAMPLE_ROWS])
    return ColumnPreview(
        name=name[: limits.NAME_CHARACTERS],
        target=target,
        examples=[cell[:_EXAMPLE_CHARACTERS] for cell in cells],
    )


def _name(filename: str) -> str:
    return jsontext.storable(PurePath(filename).stem)[: limits.NAME_CHARACTERS].strip()
