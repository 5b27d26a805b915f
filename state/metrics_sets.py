"""The list of metrics sets, and one version with its entries."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec

from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from opengrade_app.evaluators.schemas import EvaluatorListing
from opengrade_app.evaluators.service import list_evaluators
from opengrade_app.metrics_sets.editing import save_entries
from opengrade_app.metrics_sets.pack import ensure_pack
from opengrade_app.metrics_sets.schemas import EntryInput, MetricsSetCreate
from opengrade_app.metrics_sets.service import (
    create_metrics_set,
    delete_metrics_set,
    get_metrics_set,
    is_pinned,
    list_metrics_sets,
    make_default,
)
from opengrade_app.schemas import Listing, parse
from state import figures, links
from state.address import Address, with_query
from state.content import brief
from state.frame import FrameState, PageState, read_form
from state.library import kind_title, runnable_evaluators, typed_number, version_options
from state.parts import Option

NEW_SET, ENTRIES = "new-set", "entries"


@dataclass(frozen=True, kw_only=True)
class SetRow:
    name: str
    description: str
    href: str
    is_default: bool
    evaluators: str
    version: str
    created_at: str


@dataclass(frozen=True, kw_only=True)
class EntryRow:
    name: str
    evaluator_id: str
    href: str
    kind: str
    version: str
    newest: Option
    """Set when the evaluator has a later version."""
    is_enabled: bool
    threshold: str


class MetricsSetsState(PageState, FrameState):
    rows: rx.Field[list[SetRow]] = rx.field(default_factory=list)

    @rx.event
    @requires(Scope.WRITE)
    async def create(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(NEW_SET):
            new = read_form(MetricsSetCreate, form)
            made = await call(create_metrics_set, self._project_id, new)
            return rx.redirect(links.metrics_set(self.project.href, made.id))

    @rx.event
    @requires(Scope.WRITE)
    async def start_with_pack(self) -> EventSpec | None:
        with self._attempt():
            pack = await call(ensure_pack, self._project_id)
            return rx.redirect(links.metrics_set(self.project.href, pack.id))

    async def _show(self, address: Address) -> None:
        sets = await call(list_metrics_sets, self._project_id, Listing())
        newest = {each.name: each.id for each in reversed(sets)}
        self.rows = [
            SetRow(
                name=each.name,
                description=each.description or "",
                href=links.metrics_set(self.project.href, each.id),
                is_default=each.is_project_default,
                evaluators=brief(", ".join(entry.kind for entry in each.entries if entry.enabled)),
                version=f"v{each.version}",
                created_at=each.created_at.isoformat(),
            )
            for each in sets
            if each.id == newest[each.name] or each.is_project_default
        ]


class MetricsSetState(PageState, FrameState):
    shown_id: rx.Field[str] = rx.field("")
    name: rx.Field[str] = rx.field("")
    lead: rx.Field[str] = rx.field("")
    is_default: rx.Field[bool] = rx.field(False)
    is_pinned: rx.Field[bool] = rx.field(False)
    versions: rx.Field[list[Option]] = rx.field(default_factory=list)
    rows: rx.Field[list[EntryRow]] = rx.field(default_factory=list)
    addable: rx.Field[list[Option]] = rx.field(default_factory=list)
    judge_href: rx.Field[str] = rx.field("")
    updated_at: rx.Field[str] = rx.field("")

    @rx.event
    @requires(Scope.WRITE)
    async def act(self, action: str, form: dict[str, Any]) -> EventSpec | None:
        """Every action also saves what was edited. `remove` and `upgrade` name an entry."""
        verb, _, name = action.partition(":")
        with self._attempt(ENTRIES):
            entries = [
                _entry(row, form, is_upgraded=(verb, name) == ("upgrade", row.name))
                for row in self.rows
                if (verb, name) != ("remove", row.name)
            ]
            saved = await call(
                save_entries,
                self.shown_id,
                entries,
                project_id=self._project_id,
                added=form.get("added"),
                as_new_version=verb == "version",
            )
            return rx.redirect(links.metrics_set(self.project.href, saved.id))

    @rx.event
    @requires(Scope.WRITE)
    async def use_as_default(self) -> None:
        with self._attempt():
            await call(make_default, self.shown_id, project_id=self._project_id)
            self.is_default = True

    @rx.event
    @requires(Scope.WRITE)
    async def delete(self) -> EventSpec | None:
        with self._attempt():
            await call(delete_metrics_set, self.shown_id, project_id=self._project_id)
            return rx.redirect(f"{self.project.href}/metrics-sets")

    async def _show(self, address: Address) -> None:
        project_id, home = self._project_id, self.project.href
        shown = await call(get_metrics_set, address.segments["set_id"], project_id=project_id)
        family = await call(list_metrics_sets, project_id, Listing(name=shown.name))
        evaluators = {e.id: e for e in await call(list_evaluators, project_id, EvaluatorListing())}
        newest = {each.name: each for each in reversed(evaluators.values())}
        self.shown_id, self.name, self.versions = str(shown.id), shown.name, version_options(family)
        self.is_default, self.is_pinned = shown.is_project_default, await call(is_pinned, shown.id)
        self.updated_at = shown.updated_at.isoformat()
        enabled = figures.counted(sum(entry.enabled for entry in shown.entries), "evaluator")
        self.lead = f"Scores with {enabled}. {shown.description or ''}"
        rows = []
        for entry in shown.entries:
            evaluator = evaluators[entry.evaluator_id]
            later = newest[evaluator.name]
            rows.append(
                EntryRow(
                    name=entry.kind,
                    evaluator_id=str(evaluator.id),
                    href=links.evaluator(home, evaluator.id),
                    kind=kind_title(evaluator),
                    version=f"v{evaluator.version}",
                    newest=Option(label=f"v{later.version}", value=str(later.id))
                    if later.id != evaluator.id
                    else Option(),
                    is_enabled=entry.enabled,
                    threshold="" if entry.threshold is None else str(entry.threshold),
                )
            )
        held = {evaluators[entry.evaluator_id].name for entry in shown.entries}
        self.rows = rows
        self.addable = [o for o in await runnable_evaluators(project_id) if o.value not in held]
        self.judge_href = with_query(
            links.evaluator(home, "new"), {"kind": "custom_judge", "set": shown.id}
        )


def _entry(row: EntryRow, form: Mapping[str, Any], *, is_upgraded: bool) -> EntryInput:
    typed = form.get(f"threshold.{row.name}", "")
    values = {
        "kind": row.name,
        "enabled": row.name in form.get("enabled", []),
        "evaluator_id": row.newest.value if is_upgraded else row.evaluator_id,
        # Untouched, it is that of the evaluator's version.
        "threshold": None
        if typed == row.threshold
        else typed_number(f"The threshold of {row.name}", typed),
    }
    return parse(EntryInput, values)
