"""Keeps other web sites out, for HTTP and the websocket, with or without keys."""

import ipaddress

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.errors import refuse
from opengrade_app.access.principal import auth_required
from opengrade_app.errors import Forbidden, Invalid, OpenGradeError
from opengrade_app.settings import settings

CONTENT_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "font-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
_DEFAULT_HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class BrowserGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        connection = HTTPConnection(scope)
        try:
            _check_host(connection)
            _check_origin(connection)
        except OpenGradeError as error:
            return await refuse(error, scope, receive, send_with_headers)
        return await self._app(scope, receive, send_with_headers)


def _check_host(connection: HTTPConnection) -> None:
    """A site can point its own name at 127.0.0.1, and is then "same-origin" with this server."""
    host = connection.headers.get("host", "localhost").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    listed = settings().server_names
    # With keys on, such a site gains nothing: the browser sends it no cookie of ours.
    if (auth_required() and not listed) or name in ("localhost", settings().host.lower(), *listed):
        return
    public = settings().public_base_url
    if not (_is_address(name) or (public and name == public.host)):
        raise Invalid("This server does not answer to that name. Add it to OPENGRADE_SERVER_NAMES.")


def _check_origin(connection: HTTPConnection) -> None:
    headers = connection.headers
    origin = headers.get("origin")
    if origin is not None:
        allowed = origin.lower().partition("://")[2] in _own_authorities(connection)
    else:
        # Following a link from elsewhere is fine; loading us as a script or an image is not.
        follows_link = headers.get("sec-fetch-mode") == "navigate" and (
            connection.scope.get("method") == "GET"
        )
        allowed = follows_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if not allowed:
        raise Forbidden(
            "Requests from other sites are refused. Behind a proxy, pass the Host header on "
            "or set PUBLIC_BASE_URL."
        )


def _own_authorities(connection: HTTPConnection) -> list[str]:
    own = [connection.headers.get("host", "localhost").lower()]
    if public := settings().public_base_url:
        own.append(str(public).split("/")[2])
    return own


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
