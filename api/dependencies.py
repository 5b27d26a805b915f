"""What routes ask for by annotation."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Path
from sqlmodel import Session

from opengrade_app.db.engine import transaction
from opengrade_app.projects.schemas import ProjectView
from opengrade_app.projects.service import get_project


def _session() -> Iterator[Session]:
    with transaction() as session:
        yield session


# With the scope "function" the commit comes before the answer, not after it.
Db = Annotated[Session, Depends(_session, scope="function")]


def _project(
    db: Db, project_id: Annotated[str, Path(description="An id or a slug")]
) -> ProjectView:
    return get_project(db, project_id)


CurrentProject = Annotated[ProjectView, Depends(_project)]
