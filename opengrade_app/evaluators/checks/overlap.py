"""How much of an answer's wording comes from its documents."""

import functools
import re
import unicodedata
from itertools import filterfalse
from typing import ClassVar

from pydantic import ConfigDict

from opengrade_app.evaluators.checks.base import (
    Check,
    Measure,
    Skip,
    Threshold,
    output_text,
    quote_some,
)
from opengrade_app.evaluators.checks.numbers import numbers_in
from opengrade_app.evaluators.sample import Sample

# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words, and Korean
# joins particles to them. Pairs of neighbouring characters stand in for their words.
_UNSPACED = re.compile(
    "([\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff"
    "\U00020000-\U000323af]+)"
)
_PASSAGE_CHARACTERS = 4000


class _LettersOnly(dict[int, int]):
    """For str.translate. Unlike \\w, it keeps the marks that are vowels in Hindi or Thai."""

    def __missing__(self, code: int) -> int:
        self[code] = code if unicodedata.category(chr(code))[0] in "LM" else ord(" ")
        return self[code]


_LETTERS_ONLY = _LettersOnly()
_ASCII_LETTERS_ONLY = bytes(_LETTERS_ONLY[code] if code < 128 else code for code in range(256))


class SourceOverlap(Check):
    """The share of the answer's words found in its documents. A free hint, not groundedness."""

    model_config = ConfigDict(title="Source overlap")
    kind: ClassVar[str] = "source_overlap"
    group: ClassVar[str] = "Retrieval"

    threshold: Threshold = 0.7

    def measure(self, sample: Sample) -> Measure:
        if sample.documents is None:
            raise Skip("No retrieved documents were recorded.")
        texts = [document.text for document in sample.documents]
        if texts and not any(texts):
            raise Skip("The retrieved documents have no text.")
        words = _terms(output_text(sample))
        total = len(words)
        if not total:
            return 0, "The answer has no words."
        unknown = set(words)
        for text in texts:
            read = _recent_vocabulary if len(text) <= _PASSAGE_CHARACTERS else _vocabulary
            unknown = unknown - read(text)
        absent = [word for word in words if word in unknown]
        explanation = f"{total - len(absent)} of {total} words are in the documents."
        if absent:
            explanation += f" Not there: {quote_some(dict.fromkeys(absent))}."
        return (total - len(absent)) / total, explanation


def _terms(text: str) -> list[str]:
    folded = unicodedata.normalize("NFC", text).casefold()
    return numbers_in(folded) + _words(folded)


def _vocabulary(text: str) -> frozenset[str]:
    # An answer's character that stands alone is in no pair, so single characters count too.
    characters = "" if text.isascii() else "".join(_UNSPACED.findall(text))
    return frozenset(_terms(text)).union(characters)


# The same passages are retrieved for many questions.
_recent_vocabulary = functools.lru_cache(maxsize=1024)(_vocabulary)


def _words(text: str) -> list[str]:
    # Splitting bytes at ASCII punctuation is many times quicker, and leaves few words to look into.
    words = text.encode().translate(_ASCII_LETTERS_ONLY).decode().split()
    if text.isascii():
        return words
    pieces = _UNSPACED.split(" ".join(filterfalse(str.isascii, words)).translate(_LETTERS_ONLY))
    pairs = [run[at : at + 2] for run in pieces[1::2] for at in range(max(len(run) - 1, 1))]
    return [*filter(str.isascii, words), *" ".join(pieces[::2]).split(), *pairs]
