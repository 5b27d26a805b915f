"""A project's retention period, and its deletion."""

from typing import Any

import reflex as rx
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.errors import Invalid
from opengrade_app.projects.service import get_project
from opengrade_app.retention import service, tasks
from opengrade_app.retention.schemas import Counts, RetentionChange
from state import figures
from state.address import Address
from state.frame import FrameState, PageState
from state.parts import Stat

DELETE_PROJECT = "delete-project"
RETENTION = "retention"


class ProjectSettingsState(PageState, FrameState):
    slug_to_type: rx.Field[str] = rx.field("")
    sentence: rx.Field[str] = rx.field("")
    own_days: rx.Field[str] = rx.field("")
    fallback: rx.Field[str] = rx.field("")
    """What holds without a period of the project's own."""
    next_purge_at: rx.Field[str] = rx.field("")
    tried_days: rx.Field[int] = rx.field(0)
    """A period that has had its dry run, and is not yet saved."""
    dry_run: rx.Field[str] = rx.field("")
    counts: rx.Field[list[Stat]] = rx.field(default_factory=list)
    is_purging: rx.Field[bool] = rx.field(False)

    @rx.event
    @requires(Scope.ADMIN)
    async def try_days(self, form: dict[str, Any]) -> None:
        with self._attempt(RETENTION):
            typed = str(form.get("days")).strip()
            if not typed.isdecimal() or len(typed) > 9:
                raise Invalid("Give a whole number of days, such as 30.")
            days = RetentionChange(retention_days=int(typed)).retention_days or 0
            self._show_counts(days, await call(service.try_retention, self._project_id, days))
            self.tried_days = days

    @rx.event
    @requires(Scope.ADMIN)
    async def keep_for(self, days: int | None) -> None:
        with self._attempt(RETENTION):
            change = RetentionChange(retention_days=days)
            await call(service.set_retention, self._project_id, change)
            await self._show(Address.of(self.router))

    @rx.event
    @requires(Scope.ADMIN)
    async def purge(self) -> None:
        with self._attempt(RETENTION):
            await call(tasks.queue_purge, self._project_id)
            self.is_purging = True

    @rx.event
    @requires(Scope.ADMIN)
    async def delete(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(DELETE_PROJECT):
            project = await call(get_project, self._project_id)
            if str(form.get("confirmation")).strip() != project.slug:
                raise Invalid(f"Type {project.slug} to delete this project.")
            await call(tasks.delete_project, project.id)
            return rx.redirect("/")

    async def _show(self, address: Address) -> None:
        self.slug_to_type = (await call(get_project, self._project_id)).slug
        kept = await call(service.get_retention, self._project_id)
        self.sentence = f"Production data is kept {_period(kept.effective_days)}."
        self.own_days, self.tried_days = str(kept.retention_days or ""), 0
        self.fallback = _period(kept.default_days)
        self.next_purge_at = kept.next_purge_at.isoformat() if kept.next_purge_at else ""
        self._show_counts(kept.effective_days, kept.would_delete)
        self.is_purging = self.is_purging and bool(self.counts)

    def _show_counts(self, days: int | None, counts: Counts) -> None:
        self.counts = [
            Stat(label=name.replace("_", " ").capitalize(), value=figures.count(count))
            for name, count in counts
            if count
        ]
        what = "this:" if self.counts else "nothing."
        self.dry_run = (
            f"Dry run: kept {_period(days)}, a purge now would delete {what}" if days else ""
        )


def _period(days: int | None) -> str:
    return f"for {figures.counted(days, 'day')}" if days else "for ever"
