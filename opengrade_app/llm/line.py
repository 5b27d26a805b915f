"""This process's line to one address: its client, its calls in flight, and what it has learned."""

import asyncio
import functools
import threading
from collections import defaultdict
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pydantic import SecretStr

from opengrade_app import jsontext
from opengrade_app.errors import Unprocessable
from opengrade_app.llm.connection import Connection
from opengrade_app.llm.exchange import Completion, Status
from opengrade_app.llm.failures import Failure, failure_from, off_protocol
from opengrade_app.llm.occasion import Purpose
from opengrade_app.llm.options import Provider

if TYPE_CHECKING:
    from opengrade_app.llm.providers.base import Body, Wire

# Anything shorter is a stand-in for a server that wants none, and may be an ordinary word.
_SHORTEST_SECRET = 8
_opening = threading.Lock()


class Line:
    def __init__(self, provider: Provider, address: str, key: SecretStr | None, width: int) -> None:
        # Given no key at all, an SDK would go looking for one.
        self._key = key or SecretStr("none")
        self._host = urlsplit(address).netloc
        self.wire = _wire_for(provider)(address, self._key.get_secret_value())
        self.slots = asyncio.Semaphore(width)
        # A backlog waits here first, so that calls for another purpose get the next free slot.
        self.queues = {purpose: asyncio.Semaphore(width) for purpose in Purpose}
        # On the loop's clock. A Retry-After holds back every call, not only the one that got it.
        self.paused_until = 0.0
        self.n_answered = 0
        self.refused: dict[str, set[str]] = defaultdict(set)

    async def send(self, body: "Body", seconds: float) -> Completion:
        """One attempt. Raises `Failure`."""
        from opengrade_app.llm.providers.base import Unreachable

        try:
            async with asyncio.timeout(seconds):
                code, text, headers = await self.wire.post(body)
        except TimeoutError:
            late = f"The model did not answer within {seconds:g} s."
            raise Failure(Status.TIMED_OUT, late) from None
        except Unreachable:
            raise Failure(Status.UNAVAILABLE, f"{self._host} cannot be reached.") from None
        key = self._key.get_secret_value()
        if len(key) >= _SHORTEST_SECRET:
            # Servers quote the key that they refuse.
            for spelling in (key, key.replace("/", "\\/")):
                text = text.replace(spelling, "[key]")
        if not 200 <= code < 300:
            raise failure_from(code, text, headers)
        try:
            completion = self.wire.completion(jsontext.loads(text), text)
        except (Unprocessable, LookupError, TypeError, AttributeError):
            raise off_protocol(text) from None
        self.n_answered += 1
        return completion

    def learn(self, model: str, failure: Failure, left_out: set[str]) -> bool:
        """Note an optional parameter that a server complains of. True if there was a new one."""
        if failure.status != Status.REJECTED or failure.wants_shorter_reply:
            return False
        complaint = failure.complaint.lower()
        for parameter, words in self.wire.optional.items():
            if parameter not in left_out and any(word in complaint for word in words):
                self.refused[model].add(parameter)
                return True
        return False


def line_for(connection: Connection) -> Line:
    options = connection.options
    with _opening:
        return _open(options.provider, connection.address, connection.key, options.max_concurrency)


_open = functools.lru_cache(maxsize=16)(Line)


def _wire_for(provider: Provider) -> "type[Wire]":
    from opengrade_app.llm.providers.base import forget_sdk_variables

    forget_sdk_variables()
    match provider:
        case Provider.OPENAI:
            from opengrade_app.llm.providers.openai_chat import OpenAiChat

            return OpenAiChat
        case Provider.ANTHROPIC:
            from opengrade_app.llm.providers.anthropic_messages import AnthropicMessages

            return AnthropicMessages
        case Provider.TYPESAFE:
            from opengrade_app.llm.providers.system_one import SystemOne

            return SystemOne
