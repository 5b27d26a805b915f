"""Who is calling, and the one check of what they may do."""

import uuid
from dataclasses import dataclass

from opengrade_app.access.scopes import Scope
from opengrade_app.errors import Forbidden, Unauthenticated
from opengrade_app.settings import settings


@dataclass(frozen=True, kw_only=True)
class Principal:
    scope: Scope
    # None when no key is involved, so that callers may then name themselves.
    key_name: str | None = None
    key_id: uuid.UUID | None = None

    def require(self, needed: Scope | None) -> None:
        if needed is None:
            raise Forbidden("This action declares no scope, so nobody may use it.")
        if self.scope.covers(needed):
            return
        if self.scope is Scope.PUBLIC:
            raise Unauthenticated("Send a valid key as 'Authorization: Bearer <key>', or log in.")
        raise Forbidden(f"This needs the '{needed}' scope, and your key has '{self.scope}'.")


STRANGER = Principal(scope=Scope.PUBLIC)
ANYONE_WITHOUT_AUTH = Principal(scope=Scope.ADMIN)
OPERATOR = Principal(scope=Scope.ADMIN, key_name="operator")


def auth_required() -> bool:
    return settings().api_key is not None
