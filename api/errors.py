"""Turns errors into `{"detail": ...}` answers."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from opengrade_app.errors import Busy, OpenGradeError

_MAX_REPORTED_PROBLEMS = 20


def error_headers(error: OpenGradeError) -> dict[str, str]:
    return {"Retry-After": "1"} if isinstance(error, Busy) else {}


def install_error_handlers(api: FastAPI) -> None:
    @api.exception_handler(OpenGradeError)
    async def refuse(_request: Request, error: OpenGradeError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, error.status, error_headers(error))

    @api.exception_handler(RequestValidationError)
    async def refuse_shape(_request: Request, error: RequestValidationError) -> JSONResponse:
        # The input is not echoed: it can be huge, or hold a secret.
        problems = [
            {"loc": problem["loc"], "msg": problem["msg"], "type": problem["type"]}
            for problem in error.errors()[:_MAX_REPORTED_PROBLEMS]
        ]
        return JSONResponse({"detail": problems}, 422)

    @api.exception_handler(Exception)
    async def apologise(_request: Request, _error: Exception) -> JSONResponse:
        return JSONResponse({"detail": "Something went wrong. The server's log says what."}, 500)
