"""Replaces what a project wants hidden. It needs no database, so ingest processes can use it."""

import functools
import hashlib
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from opengrade_app import jsontext
from opengrade_app.masking import finders
from opengrade_app.masking.finders import Found
from opengrade_app.patterns import compile_pattern
from opengrade_app.traces.conventions.values import unquoted

_INLINE_FILE = re.compile(r"(?<=;base64,)([A-Za-z0-9+/=]{100,})")
# JSON text can hold JSON text. Past this depth it is searched as plain text.
_DEEPEST_DECODED = 100

_Rule = tuple[str, Callable[[str], Found]]


class Masking(NamedTuple):
    emails: bool
    phones: bool
    cards: bool
    patterns: tuple[str, ...]
    salt: bytes


class Masker:
    def __init__(self, masking: Masking) -> None:
        built_in = (
            (masking.emails, "email", finders.emails),
            (masking.cards, "card", finders.cards),
            (masking.phones, "phone", finders.phones),
        )
        self._built_in: list[_Rule] = [(label, find) for is_on, label, find in built_in if is_on]
        self._rules = self._built_in + [("masked", _finder(one)) for one in masking.patterns]
        self._salt = masking.salt

    def value(self, value: Any) -> Any:
        """Any JSON value, with each find replaced by a label such as `[email]`.

        Text that is JSON is masked in its decoded form, so escapes hide nothing and it stays valid.
        """
        return self._walk(value, self._rules, False, 0)

    def identity(self, value: Any) -> Any:
        """For what tells users or sessions apart: `[email:5f1c…]` is the same for the same find."""
        return self._walk(value, self._rules, True, 0)

    def figure(self, value: Any) -> Any:
        """For model names, counts and our own ids, which a pattern of digits must not spoil."""
        return self._walk(value, self._built_in, False, 0)

    def key(self, key: str) -> str:
        """For a name among others, which must not become the same as any of them."""
        return self._text(key, self._rules, True)

    def _walk(self, value: Any, rules: list[_Rule], tagged: bool, depth: int) -> Any:
        if isinstance(value, str):
            inner = unquoted(value) if depth < _DEEPEST_DECODED else value
            if inner is value:
                return self._text(value, rules, tagged)
            masked = self._walk(inner, rules, tagged, depth + 1)
            return value if masked == inner else jsontext.dumps(masked)
        if isinstance(value, dict):
            # Keys are tagged, or two would become one.
            return {
                self._text(key, rules, True): self._walk(member, rules, tagged, depth + 1)
                for key, member in value.items()
            }
        if isinstance(value, list):
            return [self._walk(member, rules, tagged, depth + 1) for member in value]
        if type(value) is int or (type(value) is float and value.is_integer()):
            digits = str(int(value))
            masked = self._text(digits, rules, tagged)
            return value if masked == digits else masked
        return value

    def _text(self, text: str, rules: list[_Rule], tagged: bool) -> str:
        if ";base64," not in text:
            return self._replace(text, rules, tagged)
        pieces = _INLINE_FILE.split(text)
        pieces[::2] = [self._replace(piece, rules, tagged) for piece in pieces[::2]]
        return "".join(pieces)

    def _replace(self, text: str, rules: list[_Rule], tagged: bool) -> str:
        """Finds that overlap become one, under the label of the first."""
        finds = [(start, -end, label) for label, find in rules for start, end in find(text)]
        if not finds:
            return text
        pieces, position = [], 0
        for start, negated_end, label in sorted(finds):
            if start >= position:
                tag = self._tag(text[start:-negated_end]) if tagged else ""
                pieces += text[position:start], f"[{label}{tag}]"
            position = max(position, -negated_end)
        return "".join(pieces) + text[position:]

    def _tag(self, found: str) -> str:
        return ":" + hashlib.blake2b(found.encode(), key=self._salt, digest_size=6).hexdigest()


@functools.lru_cache(maxsize=256)
def masker_of(masking: Masking) -> Masker | None:
    """None when nothing is to be masked."""
    is_on = masking.emails or masking.phones or masking.cards or masking.patterns
    return Masker(masking) if is_on else None


def _finder(pattern: str) -> Callable[[str], Found]:
    compiled = compile_pattern(pattern, case_sensitive=True)

    def find(text: str) -> Found:
        """RE2 counts bytes, and the other finders characters."""
        data, offset, characters = text.encode(), 0, 0
        for match in compiled.finditer(data):
            start = characters + len(data[offset : match.start()].decode(errors="ignore"))
            offset, characters = match.end(), start + len(match[0].decode(errors="ignore"))
            if characters > start:
                yield start, characters

    return find
