"""Reading and writing many rows at once."""

import random
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from psycopg import sql
from sqlalchemy import ARRAY, ColumnElement, any_, literal
from sqlmodel import Session

from opengrade_app import jsontext
from opengrade_app.db.engine import driver_connection
from opengrade_app.db.tables import Table


def columns_of(table: type[Table]) -> list[Any]:
    """Selecting these gives plain rows, several times quicker than ORM objects."""
    return [getattr(table, name) for name in table.model_fields]


def copy_rows(
    session: Session, table: type[Table], columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """COPY rows into a table. Values for JSON columns come through `json_cell`."""
    statement = sql.SQL("COPY {} ({}) FROM STDIN").format(
        sql.Identifier(str(table.__tablename__)), sql.SQL(", ").join(map(sql.Identifier, columns))
    )
    with driver_connection(session).cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def json_cell(value: Any) -> str | None:
    return None if value is None else jsontext.dumps(value)


def ascending_ids() -> Iterator[str]:
    """Version 7 UUIDs in hex. Unlike random ones they fill an index from one end."""
    milliseconds = time.time_ns() // 1_000_000
    stem = f"{milliseconds:012x}7{random.getrandbits(12):03x}"
    tail = 1 << 63 | random.getrandbits(61)
    while True:
        # Uneven steps, so that neighbours are easy to tell apart by eye.
        tail += 1 + random.getrandbits(32)
        yield f"{stem}{tail:016x}"


def among(column: Any, values: Iterable[Any]) -> ColumnElement[bool]:
    """`IN`, with one parameter however many the values: a statement can hold only 65,535."""
    return column == any_(literal(list(values), ARRAY(column.type)))
