"""A subject's scores, the model call behind each, and the reason where there is none."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from opengrade_app.db.engine import call
from opengrade_app.errors import NotFound
from opengrade_app.evaluators.verdict import Label
from opengrade_app.live.schemas import Cause, LiveScoreView, Unscored
from opengrade_app.llm.judgments import JudgmentView, get_judgment
from opengrade_app.scores.schemas import Source, TraceScoreView
from state import figures
from state.address import Address
from state.content import Reader, Text
from state.parts import Badge, Fact, known_facts
from state.results import LABELS

AnyScore = LiveScoreView | TraceScoreView

_CAUSES = {
    Cause.WAITING: Badge(label="Waiting", tone="busy"),
    Cause.SAMPLED_OUT: Badge(label="Sampled out"),
    Cause.OVER_BUDGET: Badge(label="Over budget", tone="warning"),
    Cause.SKIPPED: LABELS[Label.SKIPPED],
    Cause.FAILED: LABELS[Label.ERROR],
}
SOURCES = {Source.SDK: "Application", Source.HUMAN: "End user", Source.JUDGE: "Evaluator"}


@dataclass(frozen=True, kw_only=True)
class Judgment:
    facts: list[Fact] = field(default_factory=list)
    request: Text = field(default_factory=Text)
    reply: Text = field(default_factory=Text)


@dataclass(frozen=True, kw_only=True)
class ScoreRow:
    name: str
    verdict: Badge
    explanation: str
    value: str = ""
    about: str = ""
    judgment_href: str = ""
    """Opens the judgment, or closes it if it is open."""
    is_open: bool = False


@dataclass(frozen=True, kw_only=True)
class ScoresPanel:
    rows: list[ScoreRow] = field(default_factory=list)
    marks: list[Badge] = field(default_factory=list)
    summary: str = ""
    is_waiting: bool = False
    judgment: Judgment = field(default_factory=Judgment)


async def read_scores(
    project_id: uuid.UUID,
    address: Address,
    scores: Sequence[AnyScore],
    unscored: list[Unscored],
    joined: Sequence[TraceScoreView] = (),
) -> ScoresPanel:
    """Failures first. The URL's `judgment` names the model call to open.

    `joined` are the scores of an interaction's trace.
    """
    reasons = {each.name: each for each in unscored}
    rows = []
    elsewhere = {score.id for score in joined}
    for score in sorted([*scores, *joined], key=_urgency):
        is_joined = score.id in elsewhere
        is_ours = isinstance(score, LiveScoreView) or (score.evaluator_id and not is_joined)
        reason = reasons.pop(_name(score), None) if is_ours else None
        rows.append(_row(address, score, reason, is_joined=is_joined))
    judgment = Judgment()
    if any(row.is_open for row in rows):
        judgment = await _judgment(project_id, address)
    for each in reasons.values():
        rows.append(ScoreRow(name=each.name, verdict=_CAUSES[each.cause], explanation=each.reason))
    is_waiting = any(each.cause == Cause.WAITING for each in unscored)
    left = f"{len(unscored)} not scored" if unscored else ""
    return ScoresPanel(
        rows=rows,
        marks=marks(scores),
        summary="Waiting to be scored" if is_waiting else left,
        is_waiting=is_waiting,
        judgment=judgment,
    )


def marks(scores: Sequence[AnyScore]) -> list[Badge]:
    """A badge for each score that was not skipped, failures first. Equal ones show once."""
    badges = [
        Badge(
            label=f"{_name(score)} {'error' if score.label == Label.ERROR else _value(score)[:40]}",
            tone=LABELS[score.label].tone,
        )
        for score in sorted(scores, key=_urgency)
        if score.label != Label.SKIPPED
    ]
    return list(dict.fromkeys(badges))


def _urgency(score: AnyScore) -> int:
    return [Label.FAIL, Label.ERROR, Label.PASS, None, Label.SKIPPED].index(score.label)


def _name(score: AnyScore) -> str:
    return score.kind if isinstance(score, LiveScoreView) else score.name


def _value(score: AnyScore) -> str:
    number = score.score if isinstance(score, LiveScoreView) else score.value
    return (score.text_value or "") if number is None else figures.score(number)


def _row(
    address: Address, score: AnyScore, reason: Unscored | None, *, is_joined: bool
) -> ScoreRow:
    about: list[str | None] = ["On the trace"] if is_joined else []
    if isinstance(score, TraceScoreView) and score.evaluator_id is None:
        about += [SOURCES[score.source], score.end_user or score.author]
    # Anyone can write a score's metadata, so only our own evaluators' is read.
    details = score.metadata if score.evaluator_id else {}
    about.append(details.get("model"))
    if score.threshold is not None and _value(score):
        about.append(f"threshold {score.threshold:g}")
    judgment_id = details.get("judgment_id")
    is_open = address.get("judgment") == judgment_id
    toggled = address.changed({"judgment": None if is_open else judgment_id})
    return ScoreRow(
        name=_name(score),
        verdict=_CAUSES[reason.cause] if reason else LABELS[score.label],
        value=_value(score),
        explanation=score.explanation or "",
        about=" · ".join(filter(None, about)),
        judgment_href=toggled if judgment_id else "",
        is_open=is_open,
    )


async def _judgment(project_id: uuid.UUID, address: Address) -> Judgment:
    try:
        found = await call(get_judgment, address.get("judgment"), project_id=project_id)
    except NotFound:
        return Judgment(reply=Text(body="The record of this call has been deleted."))
    reader = Reader(address)
    return Judgment(
        facts=_facts(found),
        request=reader.text(found.request),
        reply=reader.text(found.reply or found.error),
    )


def _facts(found: JudgmentView) -> list[Fact]:
    if found.cached_from:
        return known_facts({"Model": found.model_version, "Cost": "Free, from the cache"})
    tokens = f"{figures.count(found.input_tokens)} in, {figures.count(found.output_tokens)} out"
    cost = "Unpriced" if found.cost_usd is None else figures.dollars(found.cost_usd)
    is_answered = found.input_tokens is not None
    return known_facts(
        {
            "Model": found.model_version or found.model,
            "Tokens": is_answered and tokens,
            "Cost": is_answered and cost,
            "Took": figures.duration(found.latency_ms),
            "Attempts": found.attempts > 1 and found.attempts,
        }
    )
