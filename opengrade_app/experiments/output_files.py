"""Outputs from a spreadsheet. A row finds its item by its key, or else by its input."""

import itertools
import uuid
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from sqlmodel import Session, col, select

from opengrade_app import jsontext
from opengrade_app.datasets.files.items import Items, rows_to_items
from opengrade_app.datasets.files.reading import read_table
from opengrade_app.datasets.importing import first_problems
from opengrade_app.datasets.models import DatasetItem
from opengrade_app.db.tables import fetch
from opengrade_app.errors import Invalid, Unprocessable
from opengrade_app.experiments.models import Experiment
from opengrade_app.experiments.output_schemas import USAGE_FIGURES, OutputsImported, OutputUpsert
from opengrade_app.experiments.outputs import upsert_outputs
from opengrade_app.schemas import parse


def import_outputs(
    session: Session,
    experiment_id: uuid.UUID | str,
    filename: str,
    content: bytes,
    *,
    mapping: Mapping[str, str] | None = None,
    project_id: uuid.UUID | None = None,
) -> OutputsImported:
    """Store every row's output or, if any row is bad, none: a missing output would score as a fail.

    Further rows for the same item are its repeats.
    """
    experiment = fetch(session, Experiment, experiment_id, project_id=project_id)
    read = rows_to_items(read_table(filename, content), mapping)
    if "actual_output" not in read.mapping.values():
        raise Invalid("No column holds the output. Name one 'actual_output', or map one to it.")
    item_ids, problems = match_rows(session, experiment.dataset_id, read)
    outputs, bad_outputs = outputs_of(item_ids, read.items)
    problems |= bad_outputs
    upserted = 0 if problems else upsert_outputs(session, experiment.id, outputs).upserted
    return OutputsImported(
        upserted=upserted, n_errors=len(problems), errors=first_problems(problems)
    )


def match_rows(
    session: Session, dataset_id: uuid.UUID, read: Items
) -> tuple[dict[int, uuid.UUID], dict[int, str]]:
    """The item that each row answers, and the problems, by row number."""
    by_key, by_input = _index_items(session, dataset_id)
    item_ids, problems = {}, {error.row: error.message for error in read.errors}
    keyless = defaultdict(list)
    for row, fields in read.items.items():
        if fields.get("key") is None:
            keyless[_text(fields["input"])].append(row)
        elif item_id := by_key.get(_text(fields["key"])):
            item_ids[row] = item_id
        else:
            problems[row] = "No item of the experiment's dataset has this key."
    named = set(item_ids.values())
    for text, rows in keyless.items():
        free = [item_id for item_id in by_input.get(text, ()) if item_id not in named]
        if text not in by_input:
            problem = "No item of the experiment's dataset has this input."
        elif not free:
            problem = "Other rows name this input's item by its key. Give this row a key too."
        elif len(rows) % len(free):
            problem = (
                f"{len(free):,} items have this input, and its rows do not divide evenly among "
                "them. Give each row its item's key, or give each item as many rows."
            )
        else:
            item_ids |= zip(rows, itertools.cycle(free))
            continue
        problems |= dict.fromkeys(rows, problem)
    return dict(sorted(item_ids.items())), problems


def outputs_of(
    item_ids: Mapping[int, uuid.UUID], rows: Mapping[int, Mapping[str, Any]]
) -> tuple[list[OutputUpsert], dict[int, str]]:
    """The outputs in the rows that have an item, and the problems by row number."""
    outputs, problems, repeats = [], {}, Counter[uuid.UUID]()
    for row, item_id in item_ids.items():
        try:
            outputs.append(_output(item_id, repeats[item_id], rows[row]))
        except (Invalid, Unprocessable) as error:
            problems[row] = str(error)
        else:
            repeats[item_id] += 1
    return outputs, problems


def _index_items(
    session: Session, dataset_id: uuid.UUID
) -> tuple[dict[str, uuid.UUID], dict[str, list[uuid.UUID]]]:
    """The items' ids by key, and by input in the dataset's order."""
    query = select(DatasetItem.id, DatasetItem.key, DatasetItem.input)
    query = query.where(DatasetItem.dataset_id == dataset_id).order_by(col(DatasetItem.position))
    by_key, by_input = {}, defaultdict(list)
    for item_id, key, given in session.exec(query):
        by_input[_text(given)].append(item_id)
        if key is not None:
            by_key[key] = item_id
    return by_key, dict(by_input)


def _text(cell: Any) -> str:
    return jsontext.as_text(cell).strip()


def _output(item_id: uuid.UUID, repeat: int, fields: Mapping[str, Any]) -> OutputUpsert:
    others = fields.get("metadata", {})
    context = fields.get("context")
    if not isinstance(context, dict):
        context = {} if context is None else {"documents": context}
    figures = {name: _figure(name, others[name]) for name in USAGE_FIGURES if name in others}
    output = fields.get("actual_output")
    # Without an error, the item's own output would stand in for the empty cell.
    if_empty = "The file has no output in this row." if output is None else None
    values = {
        "dataset_item_id": item_id,
        "repeat": repeat,
        "actual_output": output,
        "context": context | figures or None,
        "error": jsontext.as_text(others.get("error")) or if_empty,
    }
    return parse(OutputUpsert, values)


def _figure(name: str, cell: Any) -> float:
    try:
        return float(jsontext.as_text(cell))
    except ValueError:
        raise Invalid(f"'{name}' must be a plain number, such as 1250 or 0.004.") from None
