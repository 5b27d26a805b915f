"""Judges whose score is the share of claims, or of documents, that get a good verdict."""

import functools
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from opengrade_app import jsontext
from opengrade_app.evaluators.checks.base import Threshold
from opengrade_app.evaluators.grading import Outcome
from opengrade_app.evaluators.sample import Sample
from opengrade_app.evaluators.verdict import Direction, Label, Metric, verdict
from opengrade_app.judges.base import Judge, Task
from opengrade_app.llm.exchange import Completion, Inquiry, Prompt, Shape, Unreadable
from opengrade_app.llm.questions import Choice
from opengrade_app.llm.structured import (
    DATA_RULE,
    as_data,
    object_of,
    one_of,
    read_option,
    read_text,
)

# It has `claim`, `verdict` and `reason`.
Finding = dict[str, Any]

# Not after an initial, a title or a list's number.
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!^\d\.)(?<!\b[DM]r\.)(?<!\b[a-z]\.[a-z]\.)\s+|(?<=[。！？])|\n",
    re.MULTILINE,
)


class ClaimJudge(Judge):
    # What a chat model is to list, and what System One is asked of each `{claim}`.
    brief: ClassVar[str]
    question: ClassVar[str]
    # Each verdict with its meaning. The first is the good one.
    verdicts: ClassVar[Mapping[str, str]]
    # Follows "2 of 3".
    summary: ClassVar[str]
    # The field that the claims come from.
    source: ClassVar[str]
    # The verdict, if any, of which one is enough for a score of 0.
    fatal: ClassVar[str | None] = None
    # Why a sample is skipped if no claim is found. With no reason, finding none is a bad reply.
    if_none: ClassVar[str | None] = None

    threshold: Threshold = 0.7

    @abstractmethod
    def material(self, sample: Sample) -> dict[str, Any]: ...

    def metrics(self, name: str) -> list[Metric]:
        return [Metric(name, Direction.HIGHER, self.threshold)]

    def system_prompt(self) -> str:
        meanings = "\n".join(f"- {name}: {meaning}" for name, meaning in self.verdicts.items())
        return f"{self.brief}\n\nThe verdicts:\n{meanings}\n\n{DATA_RULE}"

    def task(self, metrics: Sequence[Metric], sample: Sample, *, writes_text: bool) -> Task:
        material = self.material(sample)
        conclude = functools.partial(self._outcomes, metrics[0])
        if writes_text:
            system, shape = self.system_prompt(), self.shape(material)
            prompt = Prompt(system=system, user=as_data(material), shape=shape, temperature=0)
            return Task(prompt, conclude)
        claims = self.named_claims(material)
        criteria: dict[str, str | None] = dict(self.verdicts)
        questions = {
            name: Choice(instructions=self.question.format(claim=f"`{name}`"), criteria=criteria)
            for name in claims
        }
        return Task(
            Inquiry(state=material | claims, questions=questions),
            lambda answers: conclude(
                [
                    {"claim": self.label(name, claim), "verdict": answers[name]["choice"]}
                    | {field: answers[name][field] for field in ("reason", "confidence", "basis")}
                    for name, claim in claims.items()
                ]
            ),
        )

    def named_claims(self, material: dict[str, Any]) -> dict[str, str]:
        """System One cannot write claims out, so each sentence stands for one."""
        sentences = map(str.strip, _SENTENCE_END.split(jsontext.as_text(material[self.source])))
        return {f"claim_{number}": text for number, text in enumerate(filter(None, sentences), 1)}

    def label(self, name: str, claim: str) -> str:
        return claim

    def shape(self, material: dict[str, Any]) -> Shape:
        return Shape(self._schema("claims", claim={"type": "string"}), self._read_claims)

    def _schema(self, field: str, **subject: Any) -> dict[str, Any]:
        entry = object_of(**subject, reason={"type": "string"}, verdict=one_of(self.verdicts))
        return object_of(**{field: {"type": "array", "items": entry}})

    def _read_claims(self, reply: dict[str, Any], _completion: Completion) -> list[Finding]:
        entries = self._entries(reply, "claims")
        if not entries and self.if_none is None:
            raise Unreadable("`claims` must list at least one claim.")
        if not all(read_text(entry.get("claim")) for entry in entries):
            raise Unreadable("Each entry must state its `claim`.")
        return [self._finding(read_text(entry["claim"]), entry) for entry in entries]

    def _entries(self, reply: dict[str, Any], field: str) -> list[dict[str, Any]]:
        entries = reply.get(field)
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise Unreadable(f"`{field}` must be a list of objects.")
        return entries

    def _finding(self, claim: str, entry: dict[str, Any]) -> Finding:
        given = read_option(entry.get("verdict"), self.verdicts, "verdict")
        return {"claim": claim, "verdict": given, "reason": read_text(entry.get("reason")) or None}

    def _outcomes(self, metric: Metric, findings: list[Finding]) -> list[Outcome]:
        if not findings:
            return [Outcome(metric.name, None, Label.SKIPPED, self.if_none)]
        good = next(iter(self.verdicts))
        n_good = sum(finding["verdict"] == good for finding in findings)
        value, lead = n_good / len(findings), f"{n_good} of {len(findings)} {self.summary}."
        if any(finding["verdict"] == self.fatal for finding in findings):
            value, lead = 0.0, f"{lead} A contradiction makes the score 0."
        # What went wrong comes first, since lists show only the start of an explanation.
        lines = map(_line, sorted(findings, key=lambda finding: finding["verdict"] == good))
        explanation = "\n".join([lead, *lines])
        return [
            Outcome(metric.name, value, verdict(metric, value), explanation, {"claims": findings})
        ]


def _line(finding: Finding) -> str:
    reason = f" ({finding['reason']})" if finding["reason"] else ""
    return " ".join(f"- {finding['verdict'].capitalize()}: {finding['claim']}{reason}".split())
