"""Browser sessions. The cookie holds a random token, never the key."""

import hmac
import secrets
from datetime import timedelta

from sqlmodel import Session, col, delete, select

from opengrade_app.access import recent
from opengrade_app.access.keys import use_key
from opengrade_app.access.models import ApiKey, BrowserSession
from opengrade_app.access.principal import OPERATOR, STRANGER, Principal
from opengrade_app.access.scopes import Scope
from opengrade_app.db.tables import fetch, now
from opengrade_app.errors import Forbidden, Unauthenticated
from opengrade_app.settings import settings

LIFETIME = timedelta(days=14)


def open_session(session: Session, principal: Principal) -> str:
    if principal is STRANGER:
        raise Unauthenticated("That key is wrong or has been revoked.")
    if not principal.scope.covers(Scope.READ):
        raise Forbidden("An ingest key can only send data. Log in with a key that can read.")
    session.exec(delete(BrowserSession).where(col(BrowserSession.expires_at) < now()))
    token = secrets.token_urlsafe(32)
    session.add(
        BrowserSession(
            token_hash=_hash(token), api_key_id=principal.key_id, expires_at=now() + LIFETIME
        )
    )
    return token


def close_session(session: Session, token: str) -> None:
    session.exec(delete(BrowserSession).where(col(BrowserSession.token_hash) == _hash(token)))
    recent.forget_all_on_commit(session)


def principal_of_session(session: Session, token: str) -> Principal:
    query = select(BrowserSession).where(BrowserSession.token_hash == _hash(token))
    found = session.exec(query).first()
    if found is None or found.expires_at < now():
        return STRANGER
    return use_key(fetch(session, ApiKey, found.api_key_id)) if found.api_key_id else OPERATOR


def _hash(token: str) -> str:
    # Keyed, so that changing OPENGRADE_API_KEY logs every browser out.
    operator_key = settings().api_key
    secret = operator_key.get_secret_value() if operator_key else ""
    return hmac.digest(secret.encode(), token.encode(), "sha256").hex()
