"""JSON as OpenGrade reads and writes it: integers of any size, and only text that can be stored."""

import hashlib
import json
import math
import re
from typing import Any

import pydantic_core

from opengrade_app.errors import Unprocessable

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_SUSPECT_ESCAPE = re.compile(rb"\\u(?:0000|[dD][89a-fA-F])")
# An escaped backslash and a whole surrogate pair are matched so that they are stepped over.
_ESCAPE = re.compile(
    rb"(\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})"
    rb"|\\u(?:0000|[dD][89a-fA-F][0-9a-fA-F]{2})"
)


class NumberOverflow(Unprocessable):
    """A number such as 1e400, which no float can hold."""


def storable(text: str) -> str:
    """Put U+FFFD in place of what PostgreSQL or UTF-8 cannot hold: NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def storable_value(value: Any) -> Any:
    """`storable`, on every string and key in a JSON value that was parsed elsewhere."""
    if isinstance(value, dict):
        return {storable_value(key): storable_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable_value(item) for item in value]
    return storable(value) if isinstance(value, str) else value


def loads(source: bytes | str) -> Any:
    """Parse JSON from outside. NaN, Infinity and nesting past 200 levels are refused."""
    data = source.encode(errors="replace") if isinstance(source, str) else source
    if _SUSPECT_ESCAPE.search(data):
        data = _ESCAPE.sub(lambda match: match[1] or rb"\ufffd", data)
    try:
        value = pydantic_core.from_json(data, allow_inf_nan=False)
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            raise Unprocessable("The JSON is nested more than 200 levels deep.") from None
        raise Unprocessable(
            f"This is not valid JSON (NaN and Infinity are not allowed): {error}."
        ) from None
    # Writing the value out again is far quicker than walking it in Python.
    if b"Infinity" in pydantic_core.to_json(value) and _holds_infinity(value):
        raise NumberOverflow("A number in the JSON is too large to store.")
    return value


def dumps(value: Any, *, indent: int | None = None) -> str:
    return pydantic_core.to_json(value, indent=indent, inf_nan_mode="strings").decode()


def as_text(value: Any) -> str:
    """A string as it is, nothing for null, and any other value as JSON."""
    if value is None:
        return ""
    return value if isinstance(value, str) else dumps(value)


def digest(value: Any) -> str:
    """A hash that is equal for equal values, whatever the order of their keys."""
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(canonical.encode()).hexdigest()


def _holds_infinity(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_infinity, value.values()))
    if isinstance(value, list):
        return any(map(_holds_infinity, value))
    return isinstance(value, float) and math.isinf(value)
