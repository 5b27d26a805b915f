"""The built-in judges of a retrieval application's answers and documents."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import ConfigDict

from opengrade_app.evaluators.checks.base import Threshold, clip, expected_of
from opengrade_app.evaluators.sample import Sample
from opengrade_app.judges.base import Hopeless, answer_of, documents_of, input_of, is_blank
from opengrade_app.judges.claims import ClaimJudge, Finding
from opengrade_app.judges.rubric import Rubric, RubricJudge
from opengrade_app.llm.exchange import Completion, Shape, Unreadable
from opengrade_app.llm.structured import read_option

_EACH = (
    "Write each as one short sentence that stands alone, then give a brief reason and a verdict."
)


class Groundedness(ClaimJudge):
    """The share of the answer's claims that its documents support."""

    model_config = ConfigDict(title="Groundedness")
    kind: ClassVar[str] = "groundedness"
    brief: ClassVar[str] = (
        "You check whether an answer rests on its documents. List every claim that `answer` "
        f"makes about the world or about its speaker. {_EACH} Leave out greetings, questions and "
        "admissions of not knowing; if nothing else is left, the list is empty. Go by `documents` "
        "alone: a true claim that they do not back is unsupported. `question` is context only."
    )
    question: ClassVar[str] = "Going by `documents` alone, is {claim}, from `answer`, supported?"
    verdicts: ClassVar[Mapping[str, str]] = {
        "supported": "The documents state all that it asserts, or that plainly follows from them.",
        "unsupported": "The documents do not establish some part of it.",
        "contradicted": "The documents say otherwise.",
    }
    summary: ClassVar[str] = "claims are supported by the documents"
    source: ClassVar[str] = "answer"
    if_none: ClassVar[str | None] = "The answer makes no claim to check."

    def material(self, sample: Sample) -> dict[str, Any]:
        documents = documents_of(sample)
        return _asked(sample) | {"documents": documents, "answer": answer_of(sample)}


class Correctness(ClaimJudge):
    """The share of the expected answer's claims that the answer covers; 0 if it contradicts one."""

    model_config = ConfigDict(title="Correctness")
    kind: ClassVar[str] = "correctness"
    brief: ClassVar[str] = (
        "You compare an answer with a reference that is known to be right. List every claim that "
        f"`reference` makes; a bare name, number or yes or no is one claim. {_EACH} The verdict "
        "says how `answer` treats the claim. Wording and extra detail do not matter."
    )
    question: ClassVar[str] = "How does `answer` treat {claim}, which is from `reference`?"
    verdicts: ClassVar[Mapping[str, str]] = {
        "covered": "The answer says the same, in any words.",
        "missing": "The answer does not say it.",
        "contradicted": "The answer says something that cannot also be true.",
    }
    summary: ClassVar[str] = "claims of the expected output are covered"
    source: ClassVar[str] = "reference"
    fatal: ClassVar[str | None] = "contradicted"

    def material(self, sample: Sample) -> dict[str, Any]:
        return _asked(sample) | {"reference": expected_of(sample), "answer": answer_of(sample)}


class ContextRecall(ClaimJudge):
    """The share of the expected answer's claims that the retrieved documents hold."""

    model_config = ConfigDict(title="Context recall")
    kind: ClassVar[str] = "context_recall"
    brief: ClassVar[str] = (
        "You check whether a search found what a right answer needs. List every claim that "
        f"`reference` makes; a bare name, number or yes or no is one claim. {_EACH} The verdict "
        "says whether `documents` hold it."
    )
    question: ClassVar[str] = "Do `documents` hold {claim}, which is from `reference`?"
    verdicts: ClassVar[Mapping[str, str]] = {
        "found": "The documents state it, or it plainly follows from them.",
        "missing": "It cannot be learned from the documents.",
    }
    summary: ClassVar[str] = "claims of the expected output are in the documents"
    source: ClassVar[str] = "reference"

    def material(self, sample: Sample) -> dict[str, Any]:
        return _asked(sample) | {"reference": expected_of(sample), "documents": _found(sample)}


class ContextPrecision(ClaimJudge):
    """The share of the retrieved documents that help to answer the question."""

    model_config = ConfigDict(title="Context precision")
    kind: ClassVar[str] = "context_precision"
    brief: ClassVar[str] = (
        "You check whether a search found useful documents. For every field named `document_N`, "
        "give its number N, a brief reason and a verdict on whether it helps to answer `question`."
    )
    question: ClassVar[str] = "Does {claim} help to answer `question`?"
    verdicts: ClassVar[Mapping[str, str]] = {
        "relevant": "It holds something that a good answer would use.",
        "irrelevant": "It holds nothing of use, even if it is on the same topic.",
    }
    summary: ClassVar[str] = "documents are relevant"

    def material(self, sample: Sample) -> dict[str, Any]:
        question = input_of(sample)
        numbered = {f"document_{number}": text for number, text in enumerate(_found(sample), 1)}
        return {"question": question, **numbered}

    def named_claims(self, material: dict[str, Any]) -> dict[str, str]:
        return {name: text for name, text in material.items() if name != "question"}

    def label(self, name: str, claim: str) -> str:
        return f"{name.replace('_', ' ')}, “{clip(claim, 80)}”"

    def shape(self, material: dict[str, Any]) -> Shape:
        documents = self.named_claims(material)
        numbers = [name.removeprefix("document_") for name in documents]

        def read(reply: dict[str, Any], _completion: Completion) -> list[Finding]:
            entries = self._entries(reply, "documents")
            named = {read_option(each.get("number"), numbers, "number"): each for each in entries}
            if not len(entries) == len(named) == len(numbers):
                raise Unreadable(f"`documents` must list each of the {len(numbers)} exactly once.")
            return [
                self._finding(self.label(*document), named[number])
                for number, document in zip(numbers, documents.items(), strict=True)
            ]

        return Shape(self._schema("documents", number={"type": "integer"}), read)


class AnswerRelevance(RubricJudge):
    """How directly and fully the answer addresses the question, whether or not it is right."""

    model_config = ConfigDict(title="Answer relevance")
    kind: ClassVar[str] = "answer_relevance"

    threshold: Threshold = 0.7

    def rubric(self) -> Rubric:
        return Rubric(
            "`answer` addresses what `question` asks. Whether it is true does not matter.",
            {
                "1": "It is about something else, or declines to answer.",
                "2": "It is on the topic, but does not answer what was asked.",
                "3": "It answers part of what was asked.",
                "4": "It answers what was asked, with a small gap or some needless material.",
                "5": "It answers all that was asked, directly.",
            },
        )

    def material(self, sample: Sample) -> dict[str, Any]:
        return {"question": input_of(sample), "answer": answer_of(sample)}


def _asked(sample: Sample) -> dict[str, Any]:
    return {} if is_blank(sample.input) else {"question": sample.input}


def _found(sample: Sample) -> list[str]:
    if texts := documents_of(sample):
        return texts
    raise Hopeless("No documents were retrieved.")
