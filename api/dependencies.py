"""What routes ask for by annotation."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Path, Request
from sqlmodel import Session

from opengrade_app.access.principal import Principal
from opengrade_app.db.engine import CONNECTIONS, transaction
from opengrade_app.projects.schemas import ProjectView
from opengrade_app.projects.service import get_project


def _session() -> Iterator[Session]:
    with transaction() as session:
        yield session


# A request keeps its connection while it waits for a thread. If such requests could take every
# connection, the threads would all be waiting for one, and nothing would move.
_SESSIONS_AT_ONCE = CONNECTIONS * 2 // 3

# With the scope "function" the commit comes before the answer, not after it.
Db = Annotated[Session, Depends(_session, scope="function", max_concurrency=_SESSIONS_AT_ONCE)]


async def _caller(request: Request) -> Principal:
    return request.state.principal


Caller = Annotated[Principal, Depends(_caller)]


def _project(
    db: Db, project_id: Annotated[str, Path(description="An id or a slug")]
) -> ProjectView:
    return get_project(db, project_id)


CurrentProject = Annotated[ProjectView, Depends(_project)]
