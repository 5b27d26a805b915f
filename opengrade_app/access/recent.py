"""Credentials checked within the last second, so that busy clients cost no query a request."""

import time

from sqlalchemy import event
from sqlmodel import Session

from opengrade_app.access.principal import Principal

# Also the longest that a key revoked through another process keeps working in this one.
TRUSTED_SECONDS = 1.0
_MAX_ENTRIES = 10_000

_checked: dict[object, tuple[float, Principal]] = {}


def recall(credential: object) -> Principal | None:
    checked_at, principal = _checked.get(credential, (0.0, None))
    return principal if time.monotonic() - checked_at < TRUSTED_SECONDS else None


def remember(credential: object, principal: Principal, *, checked_at: float) -> None:
    if len(_checked) >= _MAX_ENTRIES:
        _checked.clear()
    _checked[credential] = (checked_at, principal)


def forget_all_on_commit(session: Session) -> None:
    event.listen(session, "after_commit", lambda _session: _checked.clear())
