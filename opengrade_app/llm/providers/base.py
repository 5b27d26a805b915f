"""What a provider does: write a request's body, post it once, and read the reply."""

import functools
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import httpx2

from opengrade_app.llm.exchange import Completion

Body = dict[str, Any]
Turn = dict[str, str]

_LARGEST_COUNT = 2**31 - 1


class Response(NamedTuple):
    code: int
    text: str
    headers: Mapping[str, str]


class Unreachable(Exception):
    """No HTTP response came."""


class Wire(ABC):
    # For a parameter that not every model takes, the words by which a server's complaint names it.
    # They are tried in order, and `body` leaves out those that have been refused.
    optional: ClassVar[Mapping[str, Sequence[str]]] = {}

    @abstractmethod
    def __init__(self, address: str, key: str) -> None: ...

    @abstractmethod
    def body(self, request: Any, model: str, repair: Sequence[Turn], refused: set[str]) -> Body: ...

    @abstractmethod
    async def post(self, body: Body) -> Response: ...

    @abstractmethod
    def completion(self, reply: Any, text: str) -> Completion:
        """Raises `LookupError`, `TypeError` or the like if the reply is not of this protocol."""


def forget_sdk_variables() -> None:
    """The SDKs read keys, addresses, headers and log levels from variables meant for others."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "TYPESAFE_")):
            os.environ.pop(name, None)


@functools.cache
def http_client() -> httpx2.AsyncClient:
    # The caller limits the calls in flight and their time. A redirect could carry the key away.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
    return httpx2.AsyncClient(limits=limits, timeout=None, follow_redirects=False)


async def post_json(sdk: Any, client: Any, path: str, body: Body) -> Response:
    """For OpenAI's and Anthropic's SDKs, which are made alike. The reply stays as it was sent."""
    try:
        response = await client.post(path, body=body, cast_to=httpx2.Response)
    except sdk.APIStatusError as error:
        response = error.response
    except sdk.APIConnectionError:
        raise Unreachable from None
    return Response(response.status_code, response.text, response.headers)


def count(usage: Any, field: str) -> int | None:
    value = usage.get(field) if isinstance(usage, dict) else None
    return value if type(value) is int and 0 <= value <= _LARGEST_COUNT else None


def model_of(reply: Any) -> str | None:
    model = reply.get("model")
    return model if model and isinstance(model, str) else None
