"""The list of projects."""

from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.overview.activity import Activity, list_activity
from opengrade_app.projects.schemas import ProjectCreate
from opengrade_app.projects.service import create_project
from state import figures, links
from state.address import Address
from state.calls import call
from state.frame import FrameState, PageState, read_form

NEW_PROJECT = "new-project"


@dataclass(frozen=True, kw_only=True)
class ProjectRow:
    name: str
    slug: str
    href: str
    traces: str
    traces_href: str
    error_rate: str
    errors: str
    errors_href: str
    last_trace_at: str
    experiments: str
    experiments_href: str
    last_experiment_at: str


class ProjectsState(PageState, FrameState):
    sentence: rx.Field[str] = rx.field("")
    rows: rx.Field[list[ProjectRow]] = rx.field(default_factory=list)

    @rx.event
    @requires(Scope.WRITE)
    async def create(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(NEW_PROJECT):
            project = await call(create_project, read_form(ProjectCreate, form))
            return rx.redirect(links.project(project.slug))

    async def _show(self, address: Address) -> None:
        projects = await call(list_activity)
        self.rows = list(map(_row, projects))
        traces = figures.counted(sum(project.n_traces_in_a_day for project in projects), "trace")
        counted = figures.counted(len(projects), "project")
        self.sentence = f"{counted}, with {traces} in the last 24 hours." if projects else ""


def _row(project: Activity) -> ProjectRow:
    home = links.project(project.slug)
    traces, errors = project.n_traces_in_a_day, project.n_errors_in_a_day
    return ProjectRow(
        name=project.name,
        slug=project.slug,
        href=home,
        traces=figures.count(traces),
        traces_href=links.production(home, range="24h"),
        error_rate=figures.percent(errors / traces if traces else None),
        errors=f"{errors:,} of {traces:,}" if traces else "",
        errors_href=links.production(home, range="24h", status="error"),
        last_trace_at=project.last_trace_at.isoformat() if project.last_trace_at else "",
        experiments=figures.count(project.n_experiments),
        experiments_href=links.experiments(home),
        last_experiment_at=project.last_experiment_at.isoformat()
        if project.last_experiment_at
        else "",
    )
