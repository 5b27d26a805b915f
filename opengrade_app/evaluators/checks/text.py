"""Compares text and JSON values as a reader would."""

import contextlib
import unicodedata
from typing import Any

from opengrade_app import jsontext
from opengrade_app.errors import Unprocessable
from opengrade_app.evaluators.checks.numbers import fence_numbers, has_digit

_TYPOGRAPHY = (("’", "'"), ("‘", "'"), ("“", '"'), ("”", '"'), ("−", "-"))


def normalise(text: str, *, case_sensitive: bool) -> str:
    """Even out white space, accents' encoding and curly quotes. No digit or sign changes."""
    if not text.isascii():
        # Not NFKC, which would turn 4² into 42.
        text = unicodedata.normalize("NFC", text)
        for fancy, plain in _TYPOGRAPHY:
            text = text.replace(fancy, plain)
    text = " ".join(text.split())
    return text if case_sensitive else text.casefold()


def missing_phrases(text: str, phrases: list[str], *, case_sensitive: bool) -> list[str]:
    """The phrases that the text lacks. A number in a phrase has to be a whole number there."""
    text = normalise(text, case_sensitive=case_sensitive)
    fenced = None
    missing = []
    for phrase in phrases:
        wanted = normalise(phrase, case_sensitive=case_sensitive)
        found = wanted in text
        if found and has_digit(wanted):
            fenced = fenced or fence_numbers(text)
            found = fence_numbers(wanted) in fenced
        if not found:
            missing.append(phrase)
    return missing


def same_value(left: Any, right: Any, *, case_sensitive: bool) -> bool:
    """Equal as text, or as JSON when either is a list, an object or another non-text value."""
    if isinstance(left, str) and isinstance(right, str):
        if _same_json(left, right, case_sensitive):
            return True
        if not right.lstrip().startswith(("{", "[")):
            return False
    with contextlib.suppress(Unprocessable):
        left, right = (jsontext.loads(v) if isinstance(v, str) else v for v in (left, right))
        return _same_json(left, right, case_sensitive)
    # Such as True, which is not JSON, against true.
    return _same_json(jsontext.as_text(left), jsontext.as_text(right), case_sensitive)


def _same_json(left: Any, right: Any, case_sensitive: bool) -> bool:
    match left, right:
        case str(), str():
            return left == right or (
                normalise(left, case_sensitive=case_sensitive)
                == normalise(right, case_sensitive=case_sensitive)
            )
        case dict(), dict():
            return left.keys() == right.keys() and all(
                _same_json(value, right[key], case_sensitive) for key, value in left.items()
            )
        case list(), list():
            return len(left) == len(right) and all(
                _same_json(*pair, case_sensitive) for pair in zip(left, right, strict=True)
            )
    return left == right and isinstance(left, bool) == isinstance(right, bool)
