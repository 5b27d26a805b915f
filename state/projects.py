"""The list of projects."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import OpenGradeError
from opengrade_app.experiments.board import list_board
from opengrade_app.experiments.browse_schemas import BoardListing
from opengrade_app.overview.activity import Activity, list_activity, read_troubles
from opengrade_app.projects.schemas import ProjectCreate
from opengrade_app.projects.service import create_project
from state import figures, links
from state.address import Address
from state.attention import concerns_of
from state.frame import FrameState, PageState, read_form
from state.latest import Latest, read_latest
from state.parts import Badge, Paging, numbered_paging

NEW_PROJECT = "new-project"
_PAGE_SIZE = 20


@dataclass(frozen=True, kw_only=True)
class ProjectRow:
    name: str
    slug: str
    href: str
    health: Badge
    health_note: str
    health_href: str
    traces: str
    traces_href: str
    error_rate: str
    errors: str
    errors_href: str
    last_trace_at: str
    outcome: Badge
    experiments: str
    experiments_href: str
    settings_href: str


class ProjectsState(PageState, FrameState):
    sentence: rx.Field[str] = rx.field("")
    rows: rx.Field[list[ProjectRow]] = rx.field(default_factory=list)
    paging: rx.Field[Paging] = rx.field(default_factory=Paging)

    @rx.event
    @requires(Scope.WRITE)
    async def create(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(NEW_PROJECT):
            project = await call(create_project, read_form(ProjectCreate, form))
            return rx.redirect(links.project(project.slug))

    async def _show(self, address: Address) -> None:
        projects = await call(list_activity)
        first = (address.page_number - 1) * _PAGE_SIZE
        self.rows = [await _row(project) for project in projects[first : first + _PAGE_SIZE]]
        self.paging = numbered_paging(address, page_size=_PAGE_SIZE, total=len(projects))
        self.sentence = _sentence(projects) if projects else ""


def _sentence(projects: Sequence[Activity]) -> str:
    counted = figures.counted(len(projects), "project")
    firing = [project.name for project in projects if project.n_firing]
    if not firing:
        return f"{counted}, with no alert firing."
    where = " and ".join(firing) if len(firing) < 3 else f"{len(firing)} of them"
    return f"{counted}, with an alert firing in {where}."


async def _row(project: Activity) -> ProjectRow:
    home, latest = links.project(project.slug), Latest()
    if project.n_experiments > 1:
        board = await call(list_board, project.id, BoardListing())
        # One comparison that cannot be made must not hide every project.
        with contextlib.suppress(OpenGradeError):
            latest = await read_latest(project.id, home, board.rows)
    day = await call(read_troubles, project.id)
    concerns = concerns_of(home, day, latest)
    traces, errors = day.n_traces, day.n_errors
    calm = Badge(label="No problems", tone="good") if traces else Badge(label="No traffic")
    experiments = figures.counted(project.n_experiments, "experiment")
    return ProjectRow(
        name=project.name,
        slug=project.slug,
        href=home,
        health=concerns[0].kind if concerns else calm,
        health_note=f"and {len(concerns) - 1} more" if concerns[1:] else "",
        health_href=concerns[0].href if len(concerns) == 1 else home,
        traces=figures.count(traces),
        traces_href=links.production(home, range="24h"),
        error_rate=figures.percent(errors / traces if traces else None),
        errors=f"{errors:,} of {traces:,}" if traces else "",
        errors_href=links.traces(home, range="24h", status="error"),
        last_trace_at=project.last_trace_at.isoformat() if project.last_trace_at else "",
        outcome=latest.verdict.outcome,
        experiments=latest.title or (experiments if project.n_experiments else figures.UNKNOWN),
        experiments_href=latest.href or links.experiments(home),
        settings_href=links.project_settings(home),
    )
