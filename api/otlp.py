"""OTLP over HTTP. Every answer, errors too, is in the encoding of the request."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from google.protobuf import json_format
from google.protobuf.message import Message
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.requests import ClientDisconnect

from api.errors import error_headers
from api.routing import Route, make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.errors import Invalid, OpenGradeError, Unsupported
from opengrade_app.ingest.messages import Signal, Stored
from opengrade_app.ingest.service import export

_JSON = "application/json"
_PROTOBUF = "application/x-protobuf"
_RPC_CODES = {
    401: code_pb2.UNAUTHENTICATED,
    403: code_pb2.PERMISSION_DENIED,
    404: code_pb2.NOT_FOUND,
    413: code_pb2.RESOURCE_EXHAUSTED,
    429: code_pb2.RESOURCE_EXHAUSTED,
    500: code_pb2.INTERNAL,
    503: code_pb2.UNAVAILABLE,
}
_CONTENT = {
    _PROTOBUF: {"schema": {"type": "string", "format": "binary"}},
    _JSON: {"schema": {"type": "object"}},
}
_PROJECT_HEADERS = [
    {"name": name, "in": "header", "description": meaning, "schema": {"type": "string"}}
    for name, meaning in (
        ("X-Project-Slug", "The project, created on first use"),
        ("X-Project-Id", "An existing project, in place of the slug"),
    )
]


class _OtlpRoute(Route):
    """Refusals that come before the handler, such as for a wrong key, follow OTLP too."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_otlp(request: Request) -> Response:
            try:
                return await handle(request)
            except OpenGradeError as error:
                return _refusal(request, error)
            except HTTPException as error:
                if isinstance(error.__cause__, OpenGradeError):
                    return _refusal(request, error.__cause__)
                raise
            except ClientDisconnect:
                return _refusal(request, Invalid("The body was cut short."))

        return handle_as_otlp


router = make_router("OTLP", prefix="")
router.route_class = _OtlpRoute


def _reference(service: str) -> dict[str, Any]:
    request = {"description": f"An Export{service}ServiceRequest", "content": _CONTENT}
    return {
        "openapi_extra": {"requestBody": request, "parameters": _PROJECT_HEADERS},
        "responses": {
            200: {"description": f"An Export{service}ServiceResponse", "content": _CONTENT},
            "default": {"description": "A google.rpc.Status", "content": _CONTENT},
        },
    }


@router.post("/api/public/otel/v1/traces", tags=["Langfuse"], **_reference("Trace"))
@router.post("/v1/traces", **_reference("Trace"))
@requires(Scope.INGEST)
async def receive_traces(request: Request) -> Response:
    """Store OpenTelemetry spans, sent as protobuf or JSON. A 200 means that they are committed."""
    stored = await _store(request, Signal.SPANS)
    answer = ExportTraceServiceResponse()
    if stored.reason:
        answer.partial_success.rejected_spans = stored.n_rejected
        answer.partial_success.error_message = stored.reason
    return _respond(request, answer)


@router.post("/v1/logs", **_reference("Logs"))
@requires(Scope.INGEST)
async def receive_logs(request: Request) -> Response:
    """Add the messages in GenAI log records to their spans, which can come before or after."""
    stored = await _store(request, Signal.LOGS)
    answer = ExportLogsServiceResponse()
    if stored.n_rejected:
        answer.partial_success.rejected_log_records = stored.n_rejected
        answer.partial_success.error_message = stored.reason
    return _respond(request, answer)


async def _store(request: Request, signal: Signal) -> Stored:
    media_type = _media_type(request)
    if media_type is None:
        raise Unsupported(f"Set Content-Type to {_PROTOBUF} or {_JSON}.")
    return await export(request.stream(), request.headers, signal, is_json=media_type == _JSON)


def _refusal(request: Request, error: OpenGradeError) -> Response:
    code = _RPC_CODES.get(error.status, code_pb2.INVALID_ARGUMENT)
    response = _respond(request, Status(code=code, message=str(error)))
    response.status_code = error.status
    response.headers.update(error_headers(error))
    return response


def _media_type(request: Request) -> str | None:
    named = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    return {_JSON: _JSON, _PROTOBUF: _PROTOBUF, "application/protobuf": _PROTOBUF}.get(named)


def _respond(request: Request, message: Message) -> Response:
    if _media_type(request) != _PROTOBUF:
        return Response(json_format.MessageToJson(message, indent=None), media_type=_JSON)
    return Response(message.SerializeToString(), media_type=_PROTOBUF)
