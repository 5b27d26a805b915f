"""What is settled before a request's body is read: who sent it, and how large it may be."""

from collections.abc import Callable

from fastapi import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import Message, Receive

from opengrade_app import limits
from opengrade_app.access.identify import identify
from opengrade_app.access.principal import Principal
from opengrade_app.access.scopes import Handler
from opengrade_app.errors import TooLarge


def client_address(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""


async def caller_of(connection: HTTPConnection) -> Principal:
    return await identify(
        authorization=connection.headers.get("authorization"),
        cookies=connection.headers.get("cookie", ""),
        address=client_address(connection),
    )


def body_limit(max_bytes: int) -> Callable[[Handler], Handler]:
    """Give a route another limit than `limits.BODY_BYTES`."""

    def declare(handler: Handler) -> Handler:
        handler.__dict__["body_limit"] = max_bytes
        return handler

    return declare


def limit_body(connection: HTTPConnection, receive: Receive, max_bytes: int) -> Receive:
    if int(connection.headers.get("content-length", 0)) > max_bytes:
        raise _too_large(max_bytes)
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > max_bytes:
            too_large = _too_large(max_bytes)
            # FastAPI turns any other exception from reading a body into a bare 400.
            raise HTTPException(too_large.status, str(too_large)) from too_large
        return message

    return receive_within_limit


def _too_large(max_bytes: int) -> TooLarge:
    size = f"{max_bytes / limits.MIB:g} MiB" if max_bytes >= limits.MIB else f"{max_bytes} bytes"
    return TooLarge(f"The request is larger than {size}. Send it in smaller parts.")
