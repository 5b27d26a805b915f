"""Settings: API keys."""

from dataclasses import dataclass
from typing import Any

import reflex as rx

from opengrade_app.access import keys
from opengrade_app.access.schemas import KeyCreate, KeyView
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.db.engine import call
from state.access import AccessState
from state.address import Address
from state.frame import FrameState, PageState, read_form

NEW_KEY = "new-key"


@dataclass(frozen=True, kw_only=True)
class KeyRow:
    id: str
    name: str
    scope: str
    prefix: str
    created_at: str
    last_used_at: str
    is_revoked: bool


class KeysState(PageState, FrameState):
    rows: rx.Field[list[KeyRow]] = rx.field(default_factory=list)
    new_key: rx.Field[str] = rx.field("")

    @rx.event
    @requires(Scope.ADMIN)
    async def create(self, form: dict[str, Any]) -> None:
        with self._attempt(NEW_KEY):
            created = await call(keys.create_key, read_form(KeyCreate, form))
            await self._list()
            self.new_key = created.key

    @rx.event
    @requires(Scope.ADMIN)
    async def revoke(self, key_id: str) -> None:
        with self._attempt():
            await call(keys.revoke_key, key_id)
            await self._list()

    async def _show(self, address: Address) -> None:
        self.rows, self.new_key = [], ""
        if (await self.get_state(AccessState)).can_admin:
            await self._list()

    async def _list(self) -> None:
        self.rows, self.new_key = [_row(key) for key in await call(keys.list_keys)], ""


def _row(key: KeyView) -> KeyRow:
    return KeyRow(
        id=str(key.id),
        name=key.name,
        scope=key.scope,
        prefix=key.prefix,
        created_at=key.created_at.isoformat(),
        last_used_at=key.last_used_at.isoformat() if key.last_used_at else "",
        is_revoked=key.revoked_at is not None,
    )
