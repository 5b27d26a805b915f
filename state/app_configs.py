"""The list of app configs, and one version with its aliases and its changes."""

import uuid
from dataclasses import dataclass
from typing import Any

import reflex as rx
from reflex.event import EventSpec
from starlette.concurrency import run_in_threadpool

from opengrade_app import jsontext
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.app_configs.schemas import AppConfigCreate, AppConfigListing, AppConfigView
from opengrade_app.app_configs.service import (
    create_app_config,
    delete_alias,
    get_app_config,
    list_aliases,
    list_app_configs,
    set_alias,
)
from opengrade_app.db.engine import call
from state import links
from state.address import Address
from state.content import Reader
from state.diff import Diff, diff_of
from state.frame import FrameState, PageState, read_form
from state.library import Part, known_parts, typed_json, version_options
from state.parts import Badge, Option

NEW_CONFIG, NEW_ALIAS = "new-config", "new-alias"
SECTIONS = ("prompt", "model", "retrieval")


@dataclass(frozen=True, kw_only=True)
class ConfigRow:
    name: str
    description: str
    href: str
    aliases: list[Badge]
    version: str
    created_at: str


@dataclass(frozen=True, kw_only=True)
class AliasRow:
    name: str
    version: str
    href: str
    updated_at: str


class ConfigFormState(FrameState):
    @rx.event
    @requires(Scope.WRITE)
    async def create(self, form: dict[str, Any]) -> EventSpec | None:
        with self._attempt(NEW_CONFIG):
            typed = {name: typed_json(name.title(), form.get(name, "")) for name in SECTIONS}
            sections = {name: {} if value is None else value for name, value in typed.items()}
            new = read_form(AppConfigCreate, form | sections)
            made = await call(create_app_config, self._project_id, new)
            return rx.redirect(links.app_config(self.project.href, made.id))


class AppConfigsState(PageState, FrameState):
    rows: rx.Field[list[ConfigRow]] = rx.field(default_factory=list)

    async def _show(self, address: Address) -> None:
        configs = await call(list_app_configs, self._project_id, AppConfigListing(latest=True))
        aliases: dict[str, list[Badge]] = {}
        for alias in await call(list_aliases, self._project_id):
            label = f"{alias.name} → v{alias.app_config.version}"
            aliases.setdefault(alias.app_config.name, []).append(Badge(label=label))
        self.rows = [
            ConfigRow(
                name=config.name,
                description=config.description or "",
                href=links.app_config(self.project.href, config.id),
                aliases=aliases.get(config.name, []),
                version=f"v{config.version}",
                created_at=config.created_at.isoformat(),
            )
            for config in configs
        ]


class AppConfigState(PageState, FrameState):
    shown_id: rx.Field[str] = rx.field("")
    name: rx.Field[str] = rx.field("")
    description: rx.Field[str] = rx.field("")
    versions: rx.Field[list[Option]] = rx.field(default_factory=list)
    parts: rx.Field[list[Part]] = rx.field(default_factory=list)
    drafts: rx.Field[dict[str, str]] = rx.field(default_factory=dict)
    aliases: rx.Field[list[AliasRow]] = rx.field(default_factory=list)
    others: rx.Field[list[Option]] = rx.field(default_factory=list)
    against: rx.Field[str] = rx.field("")
    changes: rx.Field[Diff] = rx.field(default_factory=Diff)

    @rx.event
    @requires(Scope.WRITE)
    async def point_alias(self, form: dict[str, Any]) -> None:
        with self._attempt(NEW_ALIAS):
            await call(set_alias, self._project_id, form.get("name", ""), uuid.UUID(self.shown_id))
            await self._show(Address.of(self.router))

    @rx.event
    @requires(Scope.WRITE)
    async def remove_alias(self, alias: str) -> None:
        with self._attempt():
            await call(delete_alias, self._project_id, alias)
            await self._show(Address.of(self.router))

    async def _show(self, address: Address) -> None:
        project_id = self._project_id
        shown = await call(get_app_config, address.segments["config_id"], project_id=project_id)
        family = await call(list_app_configs, project_id, AppConfigListing(name=shown.name))
        content = _content(shown)
        self.shown_id, self.name = str(shown.id), shown.name
        self.description, self.versions = shown.description or "", version_options(family)
        self.parts = known_parts(Reader(address), {k.title(): v for k, v in content.items()})
        self.drafts = {k: jsontext.dumps(v, indent=2) if v else "" for k, v in content.items()}
        self.aliases = [
            AliasRow(
                name=alias.name,
                version=f"v{alias.app_config.version}",
                href=links.app_config(self.project.href, alias.app_config_id),
                updated_at=alias.updated_at.isoformat(),
            )
            for alias in await call(list_aliases, project_id)
            if alias.app_config.name == shown.name
        ]
        # Changes from a later version would read as history run backwards.
        family.sort(key=lambda other: other.version, reverse=True)
        others = {str(other.id): other for other in family if other.version < shown.version}
        self.others = [option for option in self.versions if option.value in others]
        self.against = address.choice("against", *others) if others else ""
        if others:
            self.changes = await run_in_threadpool(diff_of, _content(others[self.against]), content)


def _content(config: AppConfigView) -> dict[str, Any]:
    return {name: getattr(config, name) for name in SECTIONS}
