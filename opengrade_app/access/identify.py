"""From a request's headers to a principal, for routes, the websocket and page events alike."""

import base64
import time
from collections.abc import Callable

from sqlmodel import Session
from starlette.requests import cookie_parser

from opengrade_app.access import recent
from opengrade_app.access.keys import is_operator_key, principal_of_key
from opengrade_app.access.principal import (
    ANYONE_WITHOUT_AUTH,
    OPERATOR,
    STRANGER,
    Principal,
    auth_required,
)
from opengrade_app.access.sessions import principal_of_session
from opengrade_app.access.throttle import WrongKeyThrottle
from opengrade_app.db.engine import call
from opengrade_app.jsontext import storable

SESSION_COOKIE = "opengrade_session"

_wrong_keys = WrongKeyThrottle()


async def identify(*, authorization: str | None, cookies: str, address: str) -> Principal:
    if not auth_required():
        return ANYONE_WITHOUT_AUTH
    if authorization and (key := _key_in(authorization)):
        return await identify_key(key, address=address)
    token = cookie_parser(cookies).get(SESSION_COOKIE)
    return await _look_up(principal_of_session, token) if token else STRANGER


async def identify_key(key: str, *, address: str) -> Principal:
    key = storable(key.strip())
    principal = OPERATOR if is_operator_key(key) else await _look_up(principal_of_key, key)
    if principal is STRANGER:
        await _wrong_keys.count(address)
    return principal


def _key_in(authorization: str) -> str | None:
    """A bearer token, or the password of Basic auth, which is how Langfuse clients send a key."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value if scheme.lower() == "bearer" else None
    try:
        return base64.b64decode(value).decode().partition(":")[2]
    except ValueError:
        return None


async def _look_up(find: Callable[[Session, str], Principal], secret: str) -> Principal:
    if principal := recent.recall((find, secret)):
        return principal
    started = time.monotonic()
    principal = await call(find, secret)
    recent.remember((find, secret), principal, checked_at=started)
    return principal
