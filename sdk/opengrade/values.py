"""Turns an application's objects into JSON values, without changing or consuming them."""

import dataclasses
import datetime
import decimal
import enum
import itertools
import json
import math
import pathlib
import re
import sys
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")
_SECRET_NAME = re.compile(
    r"(api[_-]?key|password|secret|secret[_-]?key|authorization|(access|api|auth|refresh)[_-]?token)$",
    re.IGNORECASE,
)
_SHOWN_AS_TEXT = (
    *(datetime.date, datetime.time, datetime.timedelta, decimal.Decimal),
    *(pathlib.PurePath, uuid.UUID, BaseException),
)
# The server reads JSON up to 200 levels deep.
_DEPTH = 100
_TRACED_VALUES = 100_000
_LEFT_OUT = "…"


def to_json(value: Any) -> Any:
    """All of the value. An object of an unknown class becomes its `str`."""
    return _Converter(str, room=sys.maxsize, hide_secrets=False).convert(value)


def to_traced(value: Any) -> Any:
    """The value as a trace shows it: of bounded size, and without what is named like a secret.

    An object of an unknown class is only named. Its `str` could run a query or show a key.
    """
    return _Converter(_class_name, room=_TRACED_VALUES, hide_secrets=True).convert(value)


def names_a_secret(name: str) -> bool:
    return _SECRET_NAME.search(name[-20:]) is not None


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value)


def sendable(text: str) -> str:
    """Put U+FFFD in place of what UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def describe_error(error: BaseException) -> str:
    try:
        message = sendable(str(error))
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def finite_number(value: Any) -> float | None:
    """Any library's number or boolean as a float. None for anything else, NaN and text included."""
    if isinstance(value, str | bytes):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def _class_name(value: Any) -> str:
    return f"<{type(value).__name__}>"


class _Converter:
    def __init__(self, unknown: Callable[[Any], str], *, room: int, hide_secrets: bool) -> None:
        self._unknown = unknown
        self._room = room
        self._hide_secrets = hide_secrets
        self._ancestors: set[int] = set()

    def convert(self, value: Any) -> Any:
        self._room -= 1
        if isinstance(value, enum.Enum):
            return self.convert(value.value)
        if isinstance(value, str):
            return sendable(value)
        if value is None or isinstance(value, int):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else str(value)
        if id(value) in self._ancestors or len(self._ancestors) >= _DEPTH or self._room < 0:
            return _LEFT_OUT
        self._ancestors.add(id(value))
        try:
            return self._composite(value)
        except Exception:
            return _class_name(value)
        finally:
            self._ancestors.discard(id(value))

    def _composite(self, value: Any) -> Any:
        # Methods are looked up on the class, because a mock or a proxy has every attribute.
        kind = type(value)
        if isinstance(value, Mapping):
            return self._object(value.items())
        if isinstance(value, list | tuple | set | frozenset):
            entries = [self.convert(entry) for entry in self._while_room(value)]
            entries += [_LEFT_OUT] * (len(entries) < len(value))
            return sorted(entries, key=dumps) if isinstance(value, set | frozenset) else entries
        if isinstance(value, bytes | bytearray):
            return f"<{len(value)} bytes>"
        if isinstance(value, _SHOWN_AS_TEXT):
            return sendable(str(value))
        if hasattr(kind, "model_dump"):
            return self.convert(value.model_dump())
        if dataclasses.is_dataclass(kind):
            shown = (field.name for field in dataclasses.fields(value) if field.repr)
            return self._object((name, getattr(value, name)) for name in shown)
        if hasattr(kind, "tolist") and value.size <= self._room:
            return self.convert(value.tolist())
        return sendable(self._unknown(value))

    def _object(self, entries: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
        converted = {}
        for key, entry in self._while_room(entries):
            name = as_text(self.convert(key))
            is_secret = self._hide_secrets and names_a_secret(name)
            converted[name] = "[hidden]" if is_secret else self.convert(entry)
        return converted

    def _while_room(self, entries: Iterable[Any]) -> Iterable[Any]:
        return itertools.takewhile(lambda _entry: self._room > 0, entries)
