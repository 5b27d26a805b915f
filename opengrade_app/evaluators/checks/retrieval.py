"""Ranking measures with binary relevance, over the first k retrieved documents."""

import math
from abc import abstractmethod
from typing import ClassVar

from pydantic import ConfigDict, Field

from opengrade_app import limits
from opengrade_app.evaluators.checks.base import Check, Measure, Skip, Threshold, quote_some
from opengrade_app.evaluators.sample import Sample, listed


class RetrievalCheck(Check):
    group: ClassVar[str] = "Retrieval"

    k: int = Field(
        default=5,
        ge=1,
        le=limits.RETRIEVAL_DEPTH,
        title="k",
        description="How many of the first documents count.",
    )

    @abstractmethod
    def score(self, ranks: list[int], n_expected: int) -> float:
        """`ranks` are the places, from 1 and rising, of the expected documents that were found."""

    def measure(self, sample: Sample) -> Measure:
        missing = dict.fromkeys(listed(sample.metadata.get("expected_doc_ids")))
        n_expected = len(missing)
        if not n_expected:
            raise Skip("There are no expected_doc_ids in the metadata.")
        if sample.documents is None:
            raise Skip("No retrieved documents were recorded.")
        if sample.documents and all(document.id is None for document in sample.documents):
            raise Skip("The retrieved documents have no ids.")
        ranks = []
        for rank, document in enumerate(sample.documents[: self.k], 1):
            # A second chunk of the same document takes up a place and earns nothing.
            if document.id in missing:
                del missing[document.id]
                ranks.append(rank)
        explanation = f"{len(ranks)} of {n_expected} expected in the top {self.k}"
        if ranks:
            explanation += f", first at rank {ranks[0]}"
        if missing:
            explanation += f". Missing {quote_some(missing)}"
        return self.score(ranks, n_expected), explanation + "."


class HitAtK(RetrievalCheck):
    """1 when any expected document is among the first k."""

    model_config = ConfigDict(title="Hit at k")
    kind: ClassVar[str] = "hit_at_k"

    threshold: Threshold = 0.8

    def score(self, ranks: list[int], n_expected: int) -> float:
        return bool(ranks)


class RecallAtK(RetrievalCheck):
    """The share of the expected documents that are among the first k."""

    model_config = ConfigDict(title="Recall at k")
    kind: ClassVar[str] = "recall_at_k"

    threshold: Threshold = 0.8

    def score(self, ranks: list[int], n_expected: int) -> float:
        return len(ranks) / n_expected


class ReciprocalRank(RetrievalCheck):
    """1 divided by the rank of the first expected document, or 0 if none is among the first k."""

    model_config = ConfigDict(title="Mean reciprocal rank")
    kind: ClassVar[str] = "mrr"

    threshold: Threshold = 0.5

    def score(self, ranks: list[int], n_expected: int) -> float:
        return 1 / ranks[0] if ranks else 0


class PrecisionAtK(RetrievalCheck):
    """The share of the first k places that hold an expected document."""

    model_config = ConfigDict(title="Precision at k")
    kind: ClassVar[str] = "precision_at_k"

    threshold: Threshold = 0.2

    def score(self, ranks: list[int], n_expected: int) -> float:
        return len(ranks) / self.k


class Ndcg(RetrievalCheck):
    """How close the first k come to the ideal order, with later ranks counting for less."""

    model_config = ConfigDict(title="nDCG")
    kind: ClassVar[str] = "ndcg"

    threshold: Threshold = 0.5

    def score(self, ranks: list[int], n_expected: int) -> float:
        ideal = range(1, min(n_expected, self.k) + 1)
        return sum(map(_gain, ranks)) / sum(map(_gain, ideal))


def _gain(rank: int) -> float:
    return 1 / math.log2(rank + 1)
