"""What the indexes hold for a trace, and what a search or filter looks up in them.

Words are cut here and not by PostgreSQL, whose parser depends on the database's locale and sees a
whole Chinese or Thai sentence as one word.
"""

import hashlib
import re
import unicodedata
import uuid
from collections.abc import Iterable

from opengrade_app import jsontext, limits
from opengrade_app.traces.conventions.values import decoded

_WORD_CHARACTERS = 64
# PostgreSQL refuses a tsvector of 1 MB.
_WORDS_BYTES = 900_000
_WINDOW = 3
# Thai, Lao, Tibetan, Myanmar, Khmer, kana, Han and Hangul, where no space marks a word's start.
_UNSPACED = re.compile(
    "([\u0e00-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af]+)"
)
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


class _Folding(dict[int, str]):
    """For `str.translate`: drops accents, and puts a space for whatever is not part of a word."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if 0x300 <= code <= 0x36F or 0xFE00 <= code <= 0xFE0F:
            folded = ""
        elif category == "So":
            folded = f" {character} "
        else:
            folded = character if category[0] in "LMN" else " "
        if code < 0x20000:
            self[code] = folded
        return folded


# Turkish I is the capital of the dotless i.
_FOLDING = _Folding({ord("ı"): "i"})


def indexed_words(project_id: uuid.UUID, texts: Iterable[str], labels: list[int]) -> str:
    """The words of these texts, separated by spaces.

    Unspaced text gives the three characters from each position on, so that any part of it is the
    start of an indexed word, or a chain of them.
    """
    searched = " ".join(_unescaped(text[: limits.SEARCHED_CHARACTERS]) for text in texts)
    words, runs = _split(searched)
    for run in runs:
        words += [run[start : start + _WINDOW] for start in range(len(run))]
    joined = " ".join(dict.fromkeys([*_markers(project_id, labels), *words]))
    return joined.encode()[:_WORDS_BYTES].decode(errors="ignore").rstrip()


def search_query(project_id: uuid.UUID, search: str, labels: list[int]) -> str | None:
    """A tsquery for the traces that hold every word or its continuation; None without a word."""
    words, runs = _split(search)
    if not words and not runs:
        return None
    # A lone letter in the middle is a word such as "a". As a prefix it would match nearly all.
    whole = [word for word in words[:-1] if len(word) == 1]
    prefixes = [word for word in words if word not in whole]
    for run in runs:
        prefixes += [run[at : at + _WINDOW] for at in range(max(len(run) - _WINDOW, 0) + 1)]
    return " & ".join(
        [f"'{word}'" for word in (*_markers(project_id, labels), *whole)]
        + [f"'{word}':*" for word in dict.fromkeys(prefixes)]
    )


def tag_label(project_id: uuid.UUID, tag: str) -> int:
    return _label(project_id, f"t{tag[: limits.TRACE_FIELD_CHARACTERS]}")


def metadata_label(project_id: uuid.UUID, key: str, value: object) -> int:
    return _label(project_id, f"m{key}:{jsontext.as_text(value)}")


def _label(project_id: uuid.UUID, text: str) -> int:
    """A 64-bit hash: an index entry of one size, however long the value."""
    digest = hashlib.blake2b(project_id.bytes + text.encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _markers(project_id: uuid.UUID, labels: list[int]) -> list[str]:
    """Words that nobody can type, so that one index scan also narrows by project and label.

    They are short, since the trace's own row has the last word.
    """
    return [f"#{number & 0xFFFFFFFF:x}" for number in (project_id.int, *labels)]


def _unescaped(text: str) -> str:
    """JSON text often spells 你 as \\u4f60, and glues \\n to the next word."""
    if "\\" in text and text.lstrip().startswith(("{", "[", '"')):
        return _JSON_ESCAPES.sub(lambda escapes: decoded(f'"{escapes[0]}"'), text)
    return text


def _split(text: str) -> tuple[list[str], list[str]]:
    """The words of a text, and its runs of unspaced script, without case or accents."""
    if text.isascii():
        spaced, runs = text.lower().translate(_FOLDING), []
    else:
        folded = unicodedata.normalize("NFKD", text).casefold().translate(_FOLDING)
        parts = _UNSPACED.split(unicodedata.normalize("NFC", folded))
        spaced, runs = " ".join(parts[::2]), parts[1::2]
    words = spaced.split()
    if max(map(len, words), default=0) > _WORD_CHARACTERS:
        words = [word[:_WORD_CHARACTERS] for word in words]
    return words, runs
