"""Two ways to rank texts for a question."""

import math
import re
from collections import Counter
from collections.abc import Sequence

_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a am an and are at be by can do does for have how i if in is it its my of on should the "
        "there to up what when where which who will with you your",
    )
)
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s|y|ies)$")
_DOUBLED_ENDING = re.compile(r"(\w)\1$")
# BM25's usual constants: how soon repeats stop counting, and how much length matters.
_K1, _B = 1.2, 0.75


def words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in _COMMON_WORDS]


def stems(text: str) -> list[str]:
    return [_DOUBLED_ENDING.sub(r"\1", _SUFFIX.sub("", word)) for word in words(text)]


class WordMatch:
    """Counts the question's words that a text has, spelled exactly the same."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = [set(words(text)) for text in texts]

    def scores(self, question: str) -> list[float]:
        asked = set(words(question))
        return [len(asked & text) for text in self._texts]


class Bm25:
    """Okapi BM25 over stems, so rare words count for more and `charging` finds `charge`."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = [Counter(stems(text)) for text in texts]
        self._mean_length = sum(text.total() for text in self._texts) / len(texts)
        self._rarity = {
            stem: math.log(1 + (len(texts) - n + 0.5) / (n + 0.5))
            for stem, n in Counter(stem for text in self._texts for stem in text).items()
        }

    def scores(self, question: str) -> list[float]:
        asked = dict.fromkeys(stems(question))
        return [
            sum(self._weight(stem, text) for stem in asked if stem in text) for text in self._texts
        ]

    def _weight(self, stem: str, text: Counter[str]) -> float:
        length = 1 - _B + _B * text.total() / self._mean_length
        return self._rarity[stem] * text[stem] * (_K1 + 1) / (text[stem] + _K1 * length)


RANKERS = {"word_match": WordMatch, "bm25": Bm25}
