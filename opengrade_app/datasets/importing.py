"""Importing a file. Its good rows go in together, and each bad one is reported by number."""

import uuid
from collections.abc import Mapping

from sqlmodel import Session

from opengrade_app import limits
from opengrade_app.datasets.editing import append, emptied, key_problems, taken_keys, task_problem
from opengrade_app.datasets.files.items import Items, rows_to_items
from opengrade_app.datasets.files.reading import read_table
from opengrade_app.datasets.models import Dataset
from opengrade_app.datasets.schemas import ImportResult, ItemCreate, RowProblem
from opengrade_app.datasets.versions import describe_write, fork, lock_tip
from opengrade_app.db.tables import fetch
from opengrade_app.errors import Unprocessable
from opengrade_app.schemas import parse


def import_file(
    session: Session,
    dataset_id: uuid.UUID | str,
    filename: str,
    content: bytes,
    *,
    mapping: Mapping[str, str] | None = None,
    replace: bool = False,
    project_id: uuid.UUID | None = None,
) -> ImportResult:
    """Add the file's items, or with `replace` make them the only ones.

    A file with no good row changes nothing. Nor does one with any bad row when it would replace:
    the item that row was meant to correct would be lost.
    """
    asked = fetch(session, Dataset, dataset_id, project_id=project_id)
    read = rows_to_items(read_table(filename, content), mapping)
    tip = lock_tip(session, asked)
    items, problems = check_items(session, read, tip, replace=replace)
    created = [] if replace and problems else list(items.values())
    target = store_items(session, tip, created, replace=replace) if created else asked
    return ImportResult(
        **dict(describe_write(asked, target)),
        created=len(created),
        n_errors=len(problems),
        errors=first_problems(problems),
    )


def check_items(
    session: Session, read: Items, tip: Dataset | None, *, replace: bool
) -> tuple[dict[int, ItemCreate], dict[int, str]]:
    """The items that a version or a new dataset would take, and the problems, by row number."""
    items, problems = _checked(read, tip.task_type if tip else "generic")
    taken = set() if replace or tip is None else taken_keys(session, tip, list(items.values()))
    _drop_repeated_keys(items, problems, taken)
    return items, problems


def store_items(
    session: Session, tip: Dataset, items: list[ItemCreate], *, replace: bool
) -> Dataset:
    """Store checked items in the locked newest version or its successor, and give that version."""
    target = emptied(session, tip) if replace else fork(session, tip) if tip.immutable else tip
    append(session, target, items)
    return target


def first_problems(problems: Mapping[int, str]) -> list[RowProblem]:
    rows = sorted(problems)[: limits.REPORTED_ROW_ERRORS]
    return [RowProblem(row=row, message=problems[row]) for row in rows]


def _checked(read: Items, task_type: str) -> tuple[dict[int, ItemCreate], dict[int, str]]:
    items, problems = {}, {error.row: error.message for error in read.errors}
    for row, fields in read.items.items():
        try:
            item = parse(ItemCreate, fields)
        except Unprocessable as error:
            problems[row] = str(error)
            continue
        if problem := task_problem(task_type, item):
            problems[row] = problem
        else:
            items[row] = item
    return items, problems


def _drop_repeated_keys(
    items: dict[int, ItemCreate], problems: dict[int, str], taken: set[str | None]
) -> None:
    rows = list(items)
    for index, problem in key_problems(list(items.values()), taken):
        problems[rows[index]] = problem
        del items[rows[index]]
