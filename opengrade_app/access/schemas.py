import uuid
from datetime import datetime

from pydantic import SecretStr

from opengrade_app.access.scopes import KeyScope, Scope
from opengrade_app.schemas import Input, Name, View


class KeyCreate(Input):
    name: Name
    scope: KeyScope


class KeyView(View):
    id: uuid.UUID
    name: str
    scope: Scope
    prefix: str
    created_at: datetime
    last_used_at: datetime | None
    revoked_at: datetime | None


class NewKey(KeyView):
    key: str


class Login(Input):
    api_key: SecretStr


class AuthStatus(View):
    auth_required: bool
    authenticated: bool
    scope: Scope | None
    key_name: str | None
