"""Guards what Reflex serves: pages, their websocket and uploads."""

import base64
import hashlib
import re
from pathlib import Path
from urllib.parse import urlencode

from fastapi import FastAPI
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.errors import refuse
from api.guard.browsers import CONTENT_POLICY
from api.guard.requests import caller_of, limit_body
from opengrade_app import limits
from opengrade_app.access import scopes
from opengrade_app.errors import NotFound, OpenGradeError, Unauthenticated
from opengrade_app.server.frontend import BUNDLE

_API_PATH = re.compile(r"/(api|v1)(/|$)")
# The compiled frontend is the same for everyone and holds no data.
_STATIC_PATH = re.compile(r"/assets/[\w.-]+|/favicon\.svg")
_POLICY_VIOLATION = 1008


async def no_such_route(scope: Scope, receive: Receive, send: Send) -> None:
    error = NotFound("There is no such route. /docs lists them all.")
    await refuse(error, scope, receive, send)


def mount_ui(api: FastAPI, ui: ASGIApp) -> ASGIApp:
    """Hand Reflex what no route takes. A mount would also take over wrong-method answers."""
    api.router.default = _GuardedUi(ui)
    return api


class _GuardedUi:
    def __init__(self, ui: ASGIApp) -> None:
        self._ui = ui
        hashes = " ".join(_inline_script_hashes(BUNDLE / "client"))
        self._policy = f"{CONTENT_POLICY}; script-src 'self' {hashes}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        if _API_PATH.match(path):
            return await no_such_route(scope, receive, send)
        connection = HTTPConnection(scope)
        reads = scope.get("method") in ("GET", "HEAD")
        try:
            if not (reads and _STATIC_PATH.fullmatch(path)):
                # The only other method that Reflex serves is POST, for uploads.
                watches = reads or scope["type"] == "websocket"
                needed = scopes.Scope.READ if watches else scopes.Scope.WRITE
                (await caller_of(connection)).require(needed)
            receive = limit_body(connection, receive, limits.BODY_BYTES)
        except OpenGradeError as error:
            if reads and isinstance(error, Unauthenticated) and not path.startswith("/_"):
                return await _to_login(connection)(scope, receive, send)
            return await refuse(error, scope, receive, send)
        if scope["type"] == "websocket":
            socket = _WatchedSocket(connection, receive, send)
            return await self._ui(scope, socket.receive, socket.send)
        return await self._ui(scope, receive, self._with_headers(path, send))

    def _with_headers(self, path: str, send: Send) -> Send:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = self._policy
                # Files in /assets have their content's hash in their name.
                fixed = path.startswith("/assets/") and message["status"] == 200
                headers["Cache-Control"] = "max-age=31536000, immutable" if fixed else "no-store"
            await send(message)

        return send_with_headers


class _WatchedSocket:
    """Checks the key again at every frame, so revoking it stops events and pushes alike."""

    def __init__(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        self._connection = connection
        self._receive = receive
        self._send = send
        self._closed = False

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "websocket.receive" and not await self._may_continue():
            return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}
        return message

    async def send(self, message: Message) -> None:
        if not self._closed and (message["type"] != "websocket.send" or await self._may_continue()):
            await self._send(message)

    async def _may_continue(self) -> bool:
        try:
            (await caller_of(self._connection)).require(scopes.Scope.READ)
        except OpenGradeError:
            if not self._closed:
                self._closed = True
                await self._send({"type": "websocket.close", "code": _POLICY_VIOLATION})
        return not self._closed


def _to_login(connection: HTTPConnection) -> RedirectResponse:
    query = connection.scope["query_string"].decode("latin-1")
    wanted = connection.scope["raw_path"].decode("latin-1") + (f"?{query}" if query else "")
    return RedirectResponse(f"/login?{urlencode({'next': wanted})}", 303)


def _inline_script_hashes(client: Path) -> list[str]:
    """Allows exactly the inline scripts that the build wrote, and so no injected one."""
    scripts = {
        script
        for page in client.rglob("*.html")
        for script in re.findall(rb"<script[^>]*>(.*?)</script>", page.read_bytes(), re.DOTALL)
    }
    digests = (base64.b64encode(hashlib.sha256(script).digest()).decode() for script in scripts)
    return sorted(f"'sha256-{digest}'" for digest in digests)
