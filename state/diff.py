"""What changed between two values: word by word in text, and key by key in JSON."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from rapidfuzz.distance import Indel

from opengrade_app import jsontext
from state.content import brief, parsed

# Chinese and Japanese put no spaces between words, so each of their characters is one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|\s+|.", re.DOTALL)
_NAME = re.compile(r"[!-~]{1,60}")
_SENTENCE = re.compile(r"[^\n.]*[\n.]|[^\n.]+")
# Aligning takes time and memory as the product of the two lengths, so longer texts get coarser.
_ALIGNED_TOKENS = 10_000
_CONTEXT_CHARACTERS = 300
_SHOWN_CHARACTERS = 40_000
_SHOWN_PIECES = 2000
_SHOWN_KEYS = 200
_ABSENT: Any = object()

Side = Literal["same", "removed", "added", "hidden"]


@dataclass(frozen=True, kw_only=True)
class Piece:
    """The text of a `hidden` piece says what was left out."""

    text: str
    side: Side


@dataclass(frozen=True, kw_only=True)
class Change:
    """`path` is empty when whole texts are compared."""

    path: str
    verb: str
    pieces: list[Piece]


@dataclass(frozen=True, kw_only=True)
class Diff:
    """It has no changes when the values are equal."""

    changes: list[Change] = field(default_factory=list)
    is_cut: bool = False


def diff_of(before: Any, after: Any) -> Diff:
    """Its size is bounded whatever the values' is, and `is_cut` says when that lost a change."""
    changes: list[Change] = []
    characters, n_pieces = _SHOWN_CHARACTERS, _SHOWN_PIECES
    for path, old, new in _differences(parsed(before), parsed(after), ""):
        if len(changes) == _SHOWN_KEYS:
            return Diff(changes=changes, is_cut=True)
        pieces: list[Piece] = []
        verb = "Added" if old is _ABSENT else "Removed" if new is _ABSENT else "Changed"
        changes.append(Change(path=brief(path), verb=verb, pieces=pieces))
        is_cut = False
        for piece in map(_folded_if_same, _pieces(old, new, is_whole=not path)):
            for part in piece:
                # Half, so that a long removal leaves room for what took its place.
                room = characters // 2
                if not n_pieces or room < _CONTEXT_CHARACTERS:
                    return Diff(changes=changes, is_cut=True)
                is_cut |= len(part.text) > room
                text = part.text if len(part.text) <= room else part.text[:room] + "…"
                pieces.append(Piece(text=text, side=part.side))
                characters, n_pieces = characters - len(text), n_pieces - 1
        if is_cut:
            return Diff(changes=changes, is_cut=True)
    return Diff(changes=changes)


def _differences(before: Any, after: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            inner = f"{path}.{key}" if path else key or '""'
            yield from _differences(before.get(key, _ABSENT), after.get(key, _ABSENT), inner)
    elif isinstance(before, list) and isinstance(after, list):
        # Aligned, so that one inserted entry is one change and not a change to all that follow.
        old, new = (list(map(jsontext.digest, entries)) for entries in (before, after))
        for is_same, removed, added in _runs(old, new):
            for step in range(0 if is_same else max(len(removed), len(added))):
                was = before[removed[step]] if step < len(removed) else _ABSENT
                now = after[added[step]] if step < len(added) else _ABSENT
                index = removed[step] if now is _ABSENT else added[step]
                yield from _differences(was, now, f"{path}[{index}]")
    elif before != after or isinstance(before, bool) != isinstance(after, bool):
        yield path, before, after


def _pieces(before: Any, after: Any, *, is_whole: bool) -> Iterator[Piece]:
    if is_whole and jsontext.as_text(before) != jsontext.as_text(after):
        before, after = jsontext.as_text(before), jsontext.as_text(after)
    if isinstance(before, str) and isinstance(after, str):
        # A version or a model's name changes as one: "1.0.0" to "1.1.0", not its middle digit.
        is_name = not is_whole and _NAME.fullmatch(before) and _NAME.fullmatch(after)
        yield from _edit(before, after) if is_name else _compare_texts(before, after)
        return
    # As JSON, so that 1 and "1" look different.
    if before is not _ABSENT:
        yield Piece(text=jsontext.dumps(before, indent=2), side="removed")
    if after is not _ABSENT:
        yield Piece(text=jsontext.dumps(after, indent=2), side="added")


def _compare_texts(before: str, after: str) -> Iterator[Piece]:
    has_few_words = not any(
        next(islice(_WORD.finditer(text), _ALIGNED_TOKENS, None), None) for text in (before, after)
    )
    token = _WORD if has_few_words else _SENTENCE
    old, new = token.findall(before), token.findall(after)
    removed = added = ""
    for is_same, old_range, new_range in _runs(old, new):
        was = "".join(old[old_range.start : old_range.stop])
        now = "".join(new[new_range.start : new_range.stop])
        # A lone space between two changed words would break one edit into many.
        is_gap = was == " " and removed and added and old_range.stop < len(old)
        if is_same and not is_gap:
            yield from _edit(removed, added)
            yield Piece(text=was, side="same")
            removed = added = ""
        else:
            removed, added = removed + was, added + now
    yield from _edit(removed, added)


def _edit(removed: str, added: str) -> Iterator[Piece]:
    if removed:
        yield Piece(text=removed, side="removed")
    if added:
        yield Piece(text=added, side="added")


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[bool, range, range]]:
    """Stretches of the two lists, in turn the same and different."""
    at_old = at_new = 0
    for old_start, new_start, size in [*_matches(old, new), (len(old), len(new), 0)]:
        if (at_old, at_new) != (old_start, new_start):
            yield False, range(at_old, old_start), range(at_new, new_start)
        at_old, at_new = old_start + size, new_start + size
        if size:
            yield True, range(old_start, at_old), range(new_start, at_new)


def _matches(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    middles = old[head : len(old) - tail], new[head : len(new) - tail]
    blocks = []
    if max(map(len, middles)) <= _ALIGNED_TOKENS:
        blocks = Indel.opcodes(*middles).as_matching_blocks()
    inner = [(head + block.a, head + block.b, block.size) for block in blocks if block.size]
    return [(0, 0, head), *inner, (len(old) - tail, len(new) - tail, tail)]


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (was, now) in pairs if was != now), min(len(old), len(new)))


def _folded_if_same(piece: Piece) -> list[Piece]:
    kept, hidden = _CONTEXT_CHARACTERS, len(piece.text) - 2 * _CONTEXT_CHARACTERS
    if piece.side != "same" or hidden < 2 * kept:
        return [piece]
    return [
        Piece(text=piece.text[:kept], side="same"),
        Piece(text=f"{hidden:,} characters unchanged", side="hidden"),
        Piece(text=piece.text[-kept:], side="same"),
    ]
