"""What routes ask for by annotation."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Path, Request
from sqlmodel import Session

from opengrade_app.access.principal import Principal
from opengrade_app.db.engine import transaction
from opengrade_app.projects.schemas import ProjectView
from opengrade_app.projects.service import get_project


def _session() -> Iterator[Session]:
    with transaction() as session:
        yield session


# With the scope "function" the commit comes before the answer, not after it.
Db = Annotated[Session, Depends(_session, scope="function")]


async def _caller(request: Request) -> Principal:
    return request.state.principal


Caller = Annotated[Principal, Depends(_caller)]


def _project(
    db: Db, project_id: Annotated[str, Path(description="An id or a slug")]
) -> ProjectView:
    return get_project(db, project_id)


CurrentProject = Annotated[ProjectView, Depends(_project)]
