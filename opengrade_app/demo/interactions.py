"""A few questions logged as interactions, and the wait until all of production is scored."""

import contextlib
import time
from datetime import UTC, datetime

from opengrade_app.demo.helpdesk.assistant import NEW, Assistant, CannotAnswer
from opengrade_app.demo.helpdesk.content import load_questions
from opengrade_app.demo.recorder import Recorder
from opengrade_app.demo.target import PROJECT, Target

_COUNT = 12
_PATIENCE_SECONDS = 60


def run(target: Target) -> dict[str, str]:
    # Its spans are never sent: this part of the help desk logs interactions instead.
    recorder = Recorder(target, version=NEW.version, environment="production")
    assistant = Assistant(NEW, recorder)
    for number, row in enumerate(load_questions()[::5][:_COUNT], 1):
        recorder.begin(f"interaction {number}", datetime.now(UTC))
        with contextlib.suppress(CannotAnswer):
            reply = assistant.answer(row["question"], {})
            target.client.interactions.log(
                PROJECT,
                row["question"],
                reply.text,
                documents=[{"id": each.id, "text": each.text} for each in reply.articles],
                metadata={"topic": row["topic"]},
                external_id=f"ticket-{number}",
            )
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _is_scoring(target) and time.monotonic() < deadline:
        time.sleep(0.25)
    return {"Interactions, scored as they arrived": target.page("/interactions")}


def _is_scoring(target: Target) -> bool:
    status = target.request("GET", "live-scoring")
    return status["n_waiting_interactions"] + status["n_waiting_traces"] > 0
