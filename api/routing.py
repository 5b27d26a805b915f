"""The route class that every router uses, so that each request meets the same checks."""

from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import unquote

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as AsgiScope

from api.guard.requests import caller_of, limit_body
from opengrade_app import jsontext, limits
from opengrade_app.access.scopes import Scope, required_scope
from opengrade_app.errors import Unprocessable, Unsupported

# A lone surrogate, which no decoded path can hold.
_SLASH = "\udcaf"


class KeepEncodedSlashes:
    """Routes match the decoded path, where %2F in a client's own trace id would split it in two."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: AsgiScope, receive: Receive, send: Send) -> None:
        raw_path = scope.get("raw_path") or b""
        if b"%2f" in raw_path.lower():
            segments = (unquote(segment) for segment in raw_path.split(b"/"))
            scope["path"] = "/".join(segment.replace("/", _SLASH) for segment in segments)
        await self._app(scope, receive, send)


class _StrictRequest(Request):
    async def json(self) -> Any:
        try:
            return jsontext.loads(await self.body())
        except Unprocessable as error:
            # FastAPI turns any other exception from here into a bare 400.
            raise HTTPException(error.status, str(error)) from error


class Route(APIRoute):
    """Refuses a caller without the route's scope, and everyone if it declares none."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        needed = required_scope(endpoint)
        documented = {
            "x-scope": needed,
            "security": [] if needed is Scope.PUBLIC else [{"key": []}],
        }
        options["openapi_extra"] = {**documented, **(options.get("openapi_extra") or {})}
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        needed = required_scope(self.endpoint)
        # Anyone can reach a public route, so it gets no room to fill memory.
        usual = limits.PUBLIC_BODY_BYTES if needed is Scope.PUBLIC else limits.BODY_BYTES
        max_bytes = getattr(self.endpoint, "body_limit", usual)

        async def handle_strictly(request: Request) -> Response:
            if needed is not Scope.PUBLIC:
                request.state.principal = await caller_of(request)
                request.state.principal.require(needed)
            encoding = request.headers.get("content-encoding", "").strip().lower()
            # The routes that decompress read their bodies themselves, and so declare none.
            if self.body_field and encoding not in ("", "identity"):
                raise Unsupported(
                    "Only the OTLP routes and Langfuse's ingestion route take compression. "
                    "Send this body as it is, without Content-Encoding."
                )
            receive = limit_body(request, request.receive, max_bytes)
            scope = request.scope
            scope["query_string"] = scope["query_string"].replace(b"%00", b"%EF%BF%BD")
            scope["path_params"] = {
                name: jsontext.storable(value.replace(_SLASH, "/"))
                for name, value in request.path_params.items()
            }
            return await handle(_StrictRequest(scope, receive))

        return handle_strictly


def make_router(tag: str, *, prefix: str = "/api/v1") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)
