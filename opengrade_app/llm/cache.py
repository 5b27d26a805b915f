"""Stores judgments, and finds the ones that answer a request again."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Session, col, select

from opengrade_app.db.bulk import among, columns_of
from opengrade_app.llm.exchange import Status
from opengrade_app.llm.models import Judgment
from opengrade_app.projects.models import Project

# A judgment's columns. ORM objects would cost more than the rest of a call.
Row = dict[str, Any]


def store(session: Session, rows: Sequence[Row]) -> list[None]:
    """Twice is the same as once. Rows of a project that has just been deleted go with it."""
    named = select(Project.id).where(among(Project.id, {row["project_id"] for row in rows}))
    living = set(session.exec(named.with_for_update(read=True, key_share=True)))
    blank = dict.fromkeys(Judgment.model_fields)
    if kept := [blank | row for row in rows if row["project_id"] in living]:
        session.connection().execute(insert(Judgment).on_conflict_do_nothing(), kept)
    return [None] * len(rows)


def recall(session: Session, wanted: Sequence[tuple[str, uuid.UUID | None]]) -> list[Row | None]:
    """For each cache key and run: the newest good judgment, else the run's own last paid one.

    So a run that resumes pays for nothing again, and a new run gives a failure another chance.
    """
    columns = [column for column in columns_of(Judgment) if column.key != "request"]
    query = select(*columns).where(among(Judgment.cache_key, {key for key, _ in wanted}))
    found: dict[str, dict[Any, Row]] = defaultdict(dict)
    for row in session.execute(query.order_by(col(Judgment.created_at))).mappings():
        if row["status"] == Status.OK:
            found[row["cache_key"]][Status.OK] = dict(row)
        elif row["run_id"]:
            found[row["cache_key"]][row["run_id"]] = dict(row)
    return [found[key].get(Status.OK) or found[key].get(run_id) for key, run_id in wanted]
