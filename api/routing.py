"""The route class that every router uses, so that each request is read by the same rules."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.routing import APIRoute

from opengrade_app import jsontext
from opengrade_app.errors import Unprocessable


class _StrictRequest(Request):
    async def json(self) -> Any:
        try:
            return jsontext.loads(await self.body())
        except Unprocessable as error:
            # FastAPI turns any other exception from here into a bare 400.
            raise HTTPException(error.status, str(error)) from error


class Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            scope = request.scope
            scope["query_string"] = scope["query_string"].replace(b"%00", b"%EF%BF%BD")
            scope["path_params"] = {
                name: jsontext.storable(value) for name, value in request.path_params.items()
            }
            return await handle(_StrictRequest(scope, request.receive))

        return handle_strictly


def make_router(tag: str, *, prefix: str = "/api/v1") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)
