"""Why a call got no answer, in the same terms for every provider."""

import contextlib
import math
import re
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from opengrade_app import jsontext
from opengrade_app.db.tables import now
from opengrade_app.errors import Unprocessable
from opengrade_app.llm.exchange import Status

_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|max_tokens_exceeded|(prompt|input) is too long"
    r"|maximum (model|prompt) length|exceeds the maximum number of tokens|request too large",
    re.IGNORECASE,
)
_REPLY_TOO_LONG = re.compile(
    r"tokens'? is too large|in the completion|output tokens|max_tokens: \d+ >|range of max_tokens",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content_filter|content_policy|content management policy", re.IGNORECASE)
_QUOTED_CHARACTERS = 300
_ADVICE = {
    401: "Check the API key.",
    403: "Check the API key.",
    404: "Check the model's name and the base URL, which for OpenAI's protocol ends in /v1.",
}


class Failure(Exception):
    """`is_general` says that other requests would fail too. `complaint` is the server's text."""

    def __init__(
        self,
        status: Status,
        message: str,
        *,
        is_general: bool = False,
        retry_after: float | None = None,
        complaint: str = "",
    ) -> None:
        super().__init__(message)
        self.status = status
        self.is_general = is_general or self.is_passing
        self.retry_after = retry_after
        self.complaint = complaint

    @property
    def wants_shorter_reply(self) -> bool:
        return bool(_REPLY_TOO_LONG.search(self.complaint))

    @property
    def is_passing(self) -> bool:
        return self.status in (Status.TIMED_OUT, Status.RATE_LIMITED, Status.UNAVAILABLE)


def failure_from(code: int, body: str, headers: Mapping[str, str]) -> Failure:
    said = f"The model's server answered {code}: {_gist(body)}"
    if code == 413 or (code >= 400 and code not in _ADVICE and _TOO_LONG.search(body)):
        message = f"The input is too long for the model. {said}"
        return Failure(Status.TOO_LONG, message, complaint=body)
    if code == 400 and _FILTERED.search(body):
        return Failure(Status.REFUSED, f"The provider's content filter refused the input. {said}")
    if code == 429 and "insufficient_quota" not in body:
        return Failure(Status.RATE_LIMITED, said, retry_after=_retry_after(headers))
    if code == 408 or code >= 500:
        return Failure(Status.UNAVAILABLE, said, retry_after=_retry_after(headers))
    if code in (400, 422):
        return Failure(Status.REJECTED, said, complaint=body)
    advice = "Redirects are not followed: check the base URL." if code < 400 else _ADVICE.get(code)
    return Failure(Status.REJECTED, f"{said} {advice}" if advice else said, is_general=True)


def off_protocol(body: str) -> Failure:
    message = "The reply does not follow the provider's protocol. Check the provider and base URL."
    return Failure(Status.REJECTED, f"{message} It was: {_gist(body)}", is_general=True)


def _gist(body: str) -> str:
    found = body
    with contextlib.suppress(Unprocessable):
        found = jsontext.loads(body)
    for field in ("error", "detail", "message"):
        if isinstance(found, dict):
            found = found.get(field) or found
    text = " ".join(jsontext.as_text(found).split())[:_QUOTED_CHARACTERS].rstrip(".")
    return f"{jsontext.storable(text) or 'no reason given'}."


def _retry_after(headers: Mapping[str, str]) -> float | None:
    readings = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: (parsedate_to_datetime(headers["retry-after"]) - now()).total_seconds(),
    )
    for read in readings:
        with contextlib.suppress(KeyError, ValueError, TypeError):
            if math.isfinite(seconds := read()):
                return max(seconds, 0.0)
    return None
