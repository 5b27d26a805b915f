"""The list of projects."""

from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.projects.schemas import ProjectCreate, ProjectListing
from opengrade_app.projects.service import create_project, list_projects
from state import links
from state.address import Address
from state.calls import call
from state.frame import FrameState, PageState, read_form

NEW_PROJECT = "new-project"


@dataclass(frozen=True, kw_only=True)
class ProjectRow:
    name: str
    slug: str
    href: str
    created_at: str


class ProjectsState(PageState, FrameState):
    rows: rx.Field[list[ProjectRow]] = rx.field(default_factory=list)

    @rx.event
    @requires(Scope.WRITE)
    async def create(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(NEW_PROJECT):
            project = await call(create_project, read_form(ProjectCreate, form))
            return rx.redirect(links.project(project.slug))

    async def _show(self, address: Address) -> None:
        self.rows = [
            ProjectRow(
                name=p.name,
                slug=p.slug,
                href=links.project(p.slug),
                created_at=p.created_at.isoformat(),
            )
            for p in await call(list_projects, ProjectListing())
        ]
