"""What every page shares: the project, loading, and errors shown in place."""

import logging
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import reflex as rx
from pydantic import ValidationError
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import Busy, NotFound, OpenGradeError
from opengrade_app.jsontext import storable
from opengrade_app.projects.schemas import ProjectListing, ProjectView
from opengrade_app.projects.service import get_project, list_projects
from opengrade_app.schemas import Input, first_problem
from state import links
from state.address import Address

PAGE = "page"
"""The place of a problem that belongs to no form. The frame shows it above the page."""

_FAULT = "Something went wrong. Try again; the server's log says what happened."
_log = logging.getLogger(__name__)

Submitted = TypeVar("Submitted", bound=Input)


@dataclass(frozen=True, kw_only=True)
class ProjectLink:
    name: str = ""
    href: str = ""


@dataclass(frozen=True, kw_only=True)
class Failure:
    title: str = ""
    message: str = ""
    may_pass: bool = False


class FrameState(rx.State):
    projects: rx.Field[list[ProjectLink]] = rx.field(default_factory=list)
    project: rx.Field[ProjectLink] = rx.field(default_factory=ProjectLink)
    loaded_url: rx.Field[str] = rx.field("")
    failure: rx.Field[Failure] = rx.field(default_factory=Failure)
    problems: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    open_dialog: rx.Field[str] = rx.field("")
    # The browser sets this (assets/zone.js), so it may hold anything.
    zone: str = rx.LocalStorage("UTC", name="zone")

    _project_id: uuid.UUID = uuid.UUID(int=0)
    _state_on_screen: str = ""

    @rx.event
    @requires(Scope.READ)
    def refine(self, changes: dict[str, Any]) -> EventSpec:
        """Put a filter form's values in the URL."""
        return rx.redirect(Address.of(self.router).refined(changes))

    @rx.event
    @requires(Scope.READ)
    def toggle_dialog(self, name: str, is_open: bool) -> None:
        self.open_dialog = name if is_open else ""
        self.problems = {}

    @rx.event
    @requires(Scope.READ)
    def show_fault(self) -> None:
        self.problems = {self.open_dialog or PAGE: _FAULT}

    @contextmanager
    def _attempt(self, place: str = PAGE) -> Iterator[None]:
        """Show a refusal at `place`, a form's name. Success closes the dialog of that name."""
        self.problems = {}
        try:
            yield
        except (OpenGradeError, ValidationError) as error:
            self.problems = {place: _explain(error)}
        else:
            if self.open_dialog == place:
                self.open_dialog = ""

    async def _enter_project(self, address: Address) -> None:
        """Take the project from the URL. A page without one keeps the last that was open."""
        projects = await call(list_projects, ProjectListing())
        self.projects = sorted(map(_link_to, projects), key=lambda link: link.name.casefold())
        if self.project not in self.projects:
            self.project = self.projects[0] if projects else ProjectLink()
        self._project_id = uuid.UUID(int=0)
        if "slug" in address.segments:
            project = await call(get_project, address.segments["slug"])
            self.project, self._project_id = _link_to(project), project.id


class PageState(FrameState, mixin=True):
    """A page's state fills itself from the URL in `_show`, which runs on every change of URL."""

    @rx.event
    @requires(Scope.READ)
    async def load(self) -> None:
        address, failure = Address.of(self.router), Failure()
        await self._forget_previous_page()
        try:
            await self._enter_project(address)
            await self._show(address)
        except NotFound as error:
            failure = Failure(title="Not found", message=str(error))
        except (OpenGradeError, ValidationError) as error:
            failure = Failure(
                title="This view cannot be shown",
                message=_explain(error),
                may_pass=isinstance(error, Busy),
            )
        except Exception:
            _log.exception("A page failed to load")
            failure = Failure(title="This page could not load", message=_FAULT, may_pass=True)
        url = self.router.url
        loaded_url = f"{url.path}?{url.query}" if url.query else url.path
        if loaded_url != self.loaded_url:
            self.problems, self.open_dialog = {}, ""
        self.failure, self.loaded_url = failure, loaded_url

    async def _show(self, address: Address) -> None:
        raise NotImplementedError

    async def _forget_previous_page(self) -> None:
        previous, self._state_on_screen = self._state_on_screen, self.get_full_name()
        if previous and previous != self._state_on_screen:
            self.loaded_url = ""
            (await self.get_state(rx.State.get_class_substate(previous))).reset()


class MissingPageState(PageState, FrameState):
    async def _show(self, address: Address) -> None:
        raise NotFound("There is no page at this address.")


def read_form(schema: type[Submitted], form: Mapping[str, Any]) -> Submitted:
    """Check a form as the API checks a request. A field left empty counts as not given."""
    return schema.model_validate(
        {
            name: storable(value) if isinstance(value, str) else value
            for name, value in form.items()
            if value != ""
        }
    )


def report_fault(exception: Exception) -> EventSpec:
    """Reflex's own report of a failed handler is a script for the browser to evaluate."""
    _log.error("A page event failed", exc_info=exception)
    return FrameState.show_fault()  # pyright: ignore[reportReturnType]


def _explain(error: OpenGradeError | ValidationError) -> str:
    if isinstance(error, OpenGradeError):
        return str(error)
    problem = first_problem(error)
    return problem[:1].upper() + problem[1:]


def _link_to(project: ProjectView) -> ProjectLink:
    return ProjectLink(name=project.name, href=links.project(project.slug))
