"""Tidies attribute values. Each function gives None for a value that it cannot use."""

import uuid
from collections.abc import Mapping
from typing import Any

from opengrade_app import jsontext, limits
from opengrade_app.errors import Unprocessable

# Far above any real figure, and low enough that no sum of them overflows.
_MOST = 10**12


def anything(value: Any) -> Any:
    return value


def decoded(value: Any) -> Any:
    """What JSON text stands for. Anything else, JSON that was cut off included, stays as it is."""
    if not isinstance(value, str):
        return value
    try:
        return jsontext.loads(value)
    except Unprocessable:
        return value


def structured(value: Any) -> Any:
    """`decoded`, where text is written as it is: "12" is then not a number."""
    return decoded(value) if isinstance(value, str) and value.startswith(("{", "[")) else value


def unquoted(value: Any) -> Any:
    """`structured`, where text may be written as JSON too."""
    return decoded(value) if isinstance(value, str) and value.startswith('"') else structured(value)


def members(value: Any) -> list[Any] | None:
    """A list. It can be JSON text, and so can each member."""
    found = decoded(value)
    return list(map(unquoted, found)) if isinstance(found, list) else None


def first(found: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first of these keys that has one."""
    for key in keys:
        if (value := found.get(key)) is not None:
            return value
    return None


def presence(value: Any) -> bool | None:
    return None if value is None else True


def flag(value: Any) -> bool | None:
    return True if value in (True, "true") else None


def short_text(value: Any) -> str | None:
    return jsontext.as_text(value)[: limits.TRACE_FIELD_CHARACTERS] or None


def upper_text(value: Any) -> str | None:
    return short_text(value.upper()) if isinstance(value, str) else None


def amount(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number <= _MOST and not isinstance(value, bool) else None


def count(value: Any) -> int | None:
    number = amount(value)
    return None if number is None else round(number)


def identifier(value: Any) -> uuid.UUID | None:
    try:
        return uuid.UUID(str(value))
    except ValueError:
        return None


def mapping(value: Any) -> dict[str, Any] | None:
    found = decoded(value)
    return found if found and isinstance(found, dict) else None


def texts(value: Any) -> list[str] | None:
    """A list, the same as JSON text, or a single value."""
    found = decoded(value)
    listed = found if isinstance(found, list) else [value]
    return [text for member in listed if (text := short_text(member))] or None
