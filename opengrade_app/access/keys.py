"""API keys. Only their hashes are stored."""

import hashlib
import hmac
import secrets
import uuid
from datetime import timedelta

from sqlmodel import Session, col, select

from opengrade_app.access import recent
from opengrade_app.access.models import ApiKey
from opengrade_app.access.principal import OPERATOR, STRANGER, Principal, auth_required
from opengrade_app.access.schemas import KeyCreate, KeyView, NewKey
from opengrade_app.access.scopes import Scope
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Conflict
from opengrade_app.settings import settings

_PREFIX_LENGTH = 11
_LAST_USED_PRECISION = timedelta(minutes=1)


def create_key(session: Session, new: KeyCreate) -> NewKey:
    if not auth_required():
        raise Conflict(
            "This server checks no keys, so a new one would protect nothing. "
            "Set OPENGRADE_API_KEY and restart it first."
        )
    return issue_key(session, new)


def issue_key(session: Session, new: KeyCreate) -> NewKey:
    key = f"og_{secrets.token_urlsafe(36)}"
    row = ApiKey(name=new.name, scope=new.scope, prefix=key[:_PREFIX_LENGTH], key_hash=_hash(key))
    session.add(row)
    return NewKey(key=key, **KeyView.model_validate(row).model_dump())


def list_keys(session: Session) -> list[KeyView]:
    rows = session.exec(select(ApiKey).order_by(col(ApiKey.created_at).desc()))
    return [KeyView.model_validate(row) for row in rows]


def revoke_key(session: Session, key_id: uuid.UUID | str) -> None:
    row = fetch(session, ApiKey, key_id)
    row.revoked_at = row.revoked_at or now()
    recent.forget_all_on_commit(session)


def is_operator_key(key: str) -> bool:
    expected = settings().api_key
    return bool(expected) and hmac.compare_digest(_hash(key), _hash(expected.get_secret_value()))


def principal_of_key(session: Session, key: str) -> Principal:
    if is_operator_key(key):
        return OPERATOR
    for row in session.exec(select(ApiKey).where(ApiKey.prefix == key[:_PREFIX_LENGTH])).all():
        if hmac.compare_digest(row.key_hash, _hash(key)):
            return use_key(row)
    return STRANGER


def use_key(row: ApiKey) -> Principal:
    if row.revoked_at:
        return STRANGER
    if row.last_used_at is None or now() - row.last_used_at > _LAST_USED_PRECISION:
        row.last_used_at = now()
    return Principal(scope=Scope(row.scope), key_name=row.name, key_id=row.id)


def _hash(key: str) -> str:
    # A key is 288 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(key.encode()).hexdigest()
