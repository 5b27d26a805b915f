"""OTLP over HTTP. Every answer, errors too, is in the encoding of the request."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from google.protobuf import json_format
from google.protobuf.message import Message
from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.requests import ClientDisconnect

from api.errors import error_headers
from api.routing import Route, make_router
from opengrade_app.access.scopes import Scope, requires
from opengrade_app.errors import Invalid, OpenGradeError
from opengrade_app.ingest.intake import Unsupported
from opengrade_app.ingest.service import export_traces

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
_REFERENCE = {
    "requestBody": {"description": "An ExportTraceServiceRequest", "content": _CONTENT},
    "parameters": [
        {"name": name, "in": "header", "description": meaning, "schema": {"type": "string"}}
        for name, meaning in (
            ("X-Project-Slug", "The project, created on first use"),
            ("X-Project-Id", "An existing project, in place of the slug"),
        )
    ],
}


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


@router.post(
    "/v1/traces",
    openapi_extra=_REFERENCE,
    responses={
        200: {"description": "An ExportTraceServiceResponse", "content": _CONTENT},
        "default": {"description": "A google.rpc.Status", "content": _CONTENT},
    },
)
@requires(Scope.INGEST)
async def receive_traces(request: Request) -> Response:
    """Store OpenTelemetry spans, sent as protobuf or JSON. A 200 means that they are committed."""
    media_type = _media_type(request)
    if media_type is None:
        raise Unsupported(f"Set Content-Type to {_PROTOBUF} or {_JSON}.")
    stored = await export_traces(request.stream(), request.headers, is_json=media_type == _JSON)
    answer = ExportTraceServiceResponse()
    if stored.n_rejected:
        answer.partial_success.rejected_spans = stored.n_rejected
        answer.partial_success.error_message = stored.reason
    return _respond(answer, media_type)


def _refusal(request: Request, error: OpenGradeError) -> Response:
    code = _RPC_CODES.get(error.status, code_pb2.INVALID_ARGUMENT)
    response = _respond(Status(code=code, message=str(error)), _media_type(request) or _JSON)
    response.status_code = error.status
    response.headers.update(error_headers(error))
    return response


def _media_type(request: Request) -> str | None:
    named = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    return {_JSON: _JSON, _PROTOBUF: _PROTOBUF, "application/protobuf": _PROTOBUF}.get(named)


def _respond(message: Message, media_type: str) -> Response:
    if media_type == _JSON:
        return Response(json_format.MessageToJson(message, indent=None), media_type=_JSON)
    return Response(message.SerializeToString(), media_type=_PROTOBUF)
