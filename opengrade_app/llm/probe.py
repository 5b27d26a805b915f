"""Tests the connection with one small question, asked the way that a judge asks."""

import dataclasses

from opengrade_app.llm.calls import call_models, current_connection
from opengrade_app.llm.exchange import Inquiry, Status
from opengrade_app.llm.occasion import UNRECORDED
from opengrade_app.llm.options import ProbeResult
from opengrade_app.llm.questions import Noul

_LONGEST_SECONDS = 60
_INQUIRY = Inquiry(
    state={"text": "Good morning."},
    questions={"greeting": Noul(instructions="Is `text` a greeting?")},
)


def probe() -> ProbeResult:
    """Somebody is waiting, so a failure is reported at once and not retried."""
    connection = current_connection()
    seconds = min(connection.options.timeout_seconds, _LONGEST_SECONDS)
    options = connection.options.model_copy(update={"max_retries": 0, "timeout_seconds": seconds})
    [reply] = call_models([_INQUIRY], UNRECORDED, dataclasses.replace(connection, options=options))
    if reply.status == Status.OK:
        basis = reply.value["greeting"]["basis"]
        message = (
            f"{reply.model} answered in {reply.latency_ms:,.0f} ms, with {basis} probabilities."
        )
    elif reply.status == Status.INVALID:
        message = f"{reply.model} answered, but not in the form that judges need. {reply.error}"
    else:
        hint = connection.key_problem if reply.status == Status.REJECTED else None
        message = " ".join(filter(None, (reply.error, hint)))
    return ProbeResult(
        ok=reply.status == Status.OK,
        message=message,
        model=reply.model,
        latency_ms=reply.latency_ms,
    )
