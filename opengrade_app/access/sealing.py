"""Seals secrets for the database, with a key that is kept outside it.

Store the result of `seal` in a bytes column, keep that column out of every view, and `unseal`
only at the moment of use. `SecretStr` keeps the value out of logs and error messages.
"""

import base64
import contextlib
import hashlib
import os
import secrets
import tempfile
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from pydantic import SecretStr

from opengrade_app.errors import Conflict
from opengrade_app.settings import settings


def seal(secret: SecretStr) -> bytes:
    if settings().secret_key is None and not key_file().exists():
        _create_key_file()
    return _cipher().encrypt(secret.get_secret_value().encode())


def unseal(sealed: bytes) -> SecretStr:
    try:
        return SecretStr(_cipher().decrypt(sealed).decode())
    except (InvalidToken, FileNotFoundError):
        raise Conflict(
            "A stored secret was sealed with another key. Give every server and worker the "
            "same OPENGRADE_SECRET_KEY, or enter the secret again."
        ) from None


def key_file() -> Path:
    return settings().data_dir / "secret.key"


def _cipher() -> Fernet:
    given = settings().secret_key
    material = given.get_secret_value() if given else key_file().read_text()
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(material.strip().encode()).digest()))


def _create_key_file() -> None:
    # Linked into place once whole, so that two processes agree on one key.
    with tempfile.NamedTemporaryFile("w", dir=settings().data_dir) as draft:
        draft.write(secrets.token_urlsafe(32))
        draft.flush()
        os.fsync(draft.fileno())
        with contextlib.suppress(FileExistsError):
            key_file().hardlink_to(draft.name)
