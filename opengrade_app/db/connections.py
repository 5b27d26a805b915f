"""Plain psycopg connections, for code that should not pay for importing SQLAlchemy."""

import re
from typing import Any

import psycopg
import pydantic_core
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.types.json import set_json_dumps, set_json_loads

from opengrade_app import jsontext
from opengrade_app.errors import CannotStart
from opengrade_app.settings import settings

OLDEST_POSTGRES = 15


def conninfo() -> str:
    url = settings().database_url
    if url is None:
        raise CannotStart("DATABASE_URL is not set.")
    # SQLAlchemy's spelling, postgresql+psycopg://, is common in the wild.
    given = conninfo_to_dict(re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", url))
    return make_conninfo("", **{"connect_timeout": 5, "client_encoding": "UTF8", **given})


def connect() -> psycopg.Connection[Any]:
    connection = psycopg.connect(conninfo())
    # SQLAlchemy's own JSON options do not reach a connection that it did not open.
    set_json_dumps(jsontext.dumps, connection)
    set_json_loads(pydantic_core.from_json, connection)
    # Days must not depend on the database's zone; JIT only slows queries as short as ours.
    connection.execute("SET TIME ZONE 'UTC'; SET jit = off")
    connection.commit()
    return connection


def check_database() -> None:
    """Say in one line why the database cannot serve, if it cannot."""
    try:
        with connect() as connection:
            version = connection.info.server_version // 10_000
            encoding = connection.info.parameter_status("server_encoding")
    except psycopg.ProgrammingError:
        # The driver's message would repeat the URL, password included.
        raise CannotStart(
            "DATABASE_URL must look like postgresql://user:password@host:5432/database."
        ) from None
    except psycopg.OperationalError as error:
        reason = str(error).splitlines()[0].removeprefix("connection failed: ")
        raise CannotStart(f"Cannot reach the database in DATABASE_URL: {reason}") from None
    if version < OLDEST_POSTGRES:
        raise CannotStart(f"OpenGrade needs PostgreSQL {OLDEST_POSTGRES} or later, not {version}.")
    if encoding != "UTF8":
        raise CannotStart(f"The database's encoding must be UTF8, not {encoding}.")
