"""Turns errors into `{"detail": ...}` answers."""

from fastapi import FastAPI, Request
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import Receive, Scope, Send

from opengrade_app.errors import OpenGradeError

_MAX_REPORTED_PROBLEMS = 20
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "60"},
    503: {"Retry-After": "1"},
}


def error_headers(error: OpenGradeError) -> dict[str, str]:
    return _HEADERS.get(error.status, {})


def error_response(_request: HTTPConnection, error: OpenGradeError) -> Response:
    return JSONResponse({"detail": str(error)}, error.status, error_headers(error))


async def refuse(error: OpenGradeError, scope: Scope, receive: Receive, send: Send) -> None:
    """Answer with an error from outside any route."""
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
    else:
        await error_response(HTTPConnection(scope), error)(scope, receive, send)


def install_error_handlers(api: FastAPI) -> None:
    @api.exception_handler(OpenGradeError)
    async def explain(request: Request, error: OpenGradeError) -> Response:
        return error_response(request, error)

    @api.exception_handler(HTTPException)
    async def explain_wrapped(request: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, OpenGradeError):
            return error_response(request, error.__cause__)
        return await http_exception_handler(request, error)

    @api.exception_handler(RequestValidationError)
    async def explain_shape(_request: Request, error: RequestValidationError) -> JSONResponse:
        # The input is not echoed: it can be huge, or hold a secret.
        problems = [
            {"loc": problem["loc"], "msg": problem["msg"], "type": problem["type"]}
            for problem in error.errors()[:_MAX_REPORTED_PROBLEMS]
        ]
        return JSONResponse({"detail": problems}, 422)

    @api.exception_handler(Exception)
    async def apologise(_request: Request, _error: Exception) -> JSONResponse:
        return JSONResponse({"detail": "Something went wrong. The server's log says what."}, 500)
