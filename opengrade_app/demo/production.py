"""A week of customers' questions, with a new release three days before its end."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from opengrade_app.demo.helpdesk.assistant import NEW, OLD, Assistant, CannotAnswer
from opengrade_app.demo.helpdesk.content import load_questions
from opengrade_app.demo.helpdesk.search import stems
from opengrade_app.demo.recorder import Recorder
from opengrade_app.demo.target import Target

# Days count from the moment that the project was made.
_DAYS, _RELEASE_DAY = 7, -3
_OFF_TOPIC = ("Refund?", "hello??", "Wo ist mein Paket?", "Are helmets available?", "Punctured!")
_PASTED_LOG = "The motor cut out. Write to rider@example.com. Here is the log:\n" + "\n".join(
    f"08:{minute:02}:00 motor temp={40 + minute} battery={90 - minute}%" for minute in range(50)
)


@dataclass(frozen=True)
class _Visit:
    name: str
    at: datetime
    question: str
    attributes: dict[str, Any]


def run(target: Target) -> dict[str, str]:
    # A later start adds the whole days that have passed, so the last week is never empty.
    today = (datetime.now(UTC) - target.created_at).days
    for day in range(today - _DAYS, today):
        release = OLD if day < _RELEASE_DAY else NEW
        recorder = Recorder(target, version=release.version, environment="production")
        assistant = Assistant(release, recorder)
        scores = []
        for visit in _visits(day, target.created_at + timedelta(days=day)):
            trace_id = recorder.begin(visit.name, visit.at)
            try:
                reply = assistant.answer(visit.question, visit.attributes)
            except CannotAnswer:
                continue  # The trace records it.
            scores.append({"trace_id": trace_id, **_coverage(visit.question, reply.text)})
        recorder.send()
        target.request("POST", "trace-scores", json={"scores": scores})
    return {"A week of traces": target.page("/production?range=7d")}


def _visits(day: int, start: datetime) -> Iterator[_Visit]:
    chance = random.Random(f"day {day}")
    questions = load_questions()
    for session in range(chance.randint(55, 75)):
        # Busiest in the middle of the day, and over before the next begins.
        at = start + timedelta(hours=chance.triangular(0, 23.8, 14))
        user, channel = f"user-{chance.randint(1, 150)}", chance.choice(("app", "app", "web"))
        for turn in range(chance.choice((1, 1, 1, 2, 3))):
            question, topic = _question(chance, questions)
            attributes = {
                "user.id": user,
                "session.id": f"chat-{day + _DAYS}-{session}",
                "tag.tags": [channel],
                "metadata": json.dumps({"topic": topic}),
            }
            when = at + timedelta(seconds=50 * turn)
            yield _Visit(f"{day} {session} {turn}", when, question, attributes)


def _question(chance: random.Random, questions: list[dict[str, str]]) -> tuple[str, str]:
    draw = chance.random()
    if draw < 0.1:
        return f"Where is my order FW-{chance.randrange(1000, 1095)}?", "orders"
    if draw < 0.15:
        return chance.choice(_OFF_TOPIC), "other"
    if draw < 0.16:
        return _PASTED_LOG, "repairs"
    row = chance.choice(questions)
    return row["question"], row["topic"]


def _coverage(question: str, reply: str) -> dict[str, Any]:
    """A score that the application computes about itself, with no reference answer."""
    asked = set(stems(question))
    covered = asked.intersection(stems(reply))
    return {
        "name": "question_coverage",
        "value": len(covered) / len(asked),
        "threshold": 0.5,
        "explanation": f"The reply has {len(covered)} of the question's {len(asked)} key words.",
    }
