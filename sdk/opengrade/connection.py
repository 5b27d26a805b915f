"""Requests to an OpenGrade server, and its refusals as exceptions."""

import time
import uuid
from typing import Any, Self
from urllib.parse import quote

import httpx

from opengrade.errors import BadConfiguration, Conflict, CouldNotRun, NotAllowed, NotFound
from opengrade.settings import setting

DEFAULT_URL = "http://127.0.0.1:8000"
PROTOBUF = "application/x-protobuf"

_SECONDS_BETWEEN_TRIES = (1, 2, 4)
_REFUSALS = {401: NotAllowed, 403: NotAllowed, 404: NotFound, 409: Conflict}


class Connection:
    def __init__(
        self, url: str | None = None, *, api_key: str | None = None, timeout: float = 300
    ) -> None:
        """`url` and `api_key` default to those of `init`, then OPENGRADE_URL and _API_KEY."""
        address = _parse_address(url or setting("url") or DEFAULT_URL)
        # This one is printed and goes into reports, so it holds no password.
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        key = (api_key or setting("api_key") or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise BadConfiguration("The API key holds characters that no key has. Copy it again.")
        self._options: dict[str, Any] = {
            "base_url": address,
            "headers": {"Authorization": f"Bearer {key}"} if key else {},
            "timeout": httpx.Timeout(timeout, connect=10),
        }
        self.reconnect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_details: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def reconnect(self) -> None:
        """Call it in a forked child, which must not share its parent's connections."""
        self._http = httpx.Client(**self._options)

    def request(self, method: str, *path: str, repeatable: bool = False, **options: Any) -> Any:
        """Call the route whose path below /api/v1 has these parts, and return its JSON.

        A 503 can follow work that was done, so a POST is sent again only if it is `repeatable`.
        """
        response = self.send(method, "api", "v1", *path, repeatable=repeatable, **options)
        if response.status_code == 204:
            return None
        try:
            return response.json()
        except ValueError:
            raise self._stranger(response) from None

    def send(self, method: str, *path: str, repeatable: bool, **options: Any) -> httpx.Response:
        """The successful response of the route whose whole path has these parts."""
        if any(str(part).strip() in ("", ".", "..") for part in path):
            raise BadConfiguration("A name or id is empty or only dots. Give the whole of it.")
        route = "/".join(quote(str(part), safe="") for part in path)
        try:
            response = self._http.request(method, route, **options)
            for seconds in _SECONDS_BETWEEN_TRIES if repeatable or method != "POST" else ():
                if response.status_code != 503:
                    break
                time.sleep(seconds)
                response = self._http.request(method, route, **options)
        except httpx.HTTPError as error:
            raise CouldNotRun(
                f"No answer from {self.url} ({error}). Is the server running, and is that its URL?"
            ) from error
        if not response.is_success:
            raise self._refusal(response)
        return response

    def _refusal(self, response: httpx.Response) -> Exception:
        status = response.status_code
        if status == 413 and "html" in response.headers.get("content-type", ""):
            return BadConfiguration(f"A proxy before {self.url} finds the request too large.")
        try:
            detail = _detail(response)
        except (ValueError, KeyError, TypeError):
            return self._stranger(response)
        if not response.is_client_error or status in (408, 429):
            return CouldNotRun(f"The server answered {status}: {detail}")
        advice = " Check OPENGRADE_API_KEY." if status in (401, 403) else ""
        return _REFUSALS.get(status, BadConfiguration)(detail + advice)

    def _stranger(self, response: httpx.Response) -> CouldNotRun:
        return CouldNotRun(
            f"{self.url} answered {response.status_code}, but not as OpenGrade does. Check the URL."
        )


def is_id(reference: str) -> bool:
    try:
        uuid.UUID(reference)
    except ValueError:
        return False
    return True


def _parse_address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url.strip().rstrip("/").removesuffix("/api/v1"))
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or (address.port or 0) > 65535:
        raise BadConfiguration(f"The server's URL must look like {DEFAULT_URL}.")
    return address


def _detail(response: httpx.Response) -> str:
    if response.headers.get("content-type") == PROTOBUF:
        from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

        # OTLP refuses with a google.rpc.Status, whose code and message lie as these fields do.
        status = trace_service_pb2.ExportTracePartialSuccess.FromString(response.content)
        return status.error_message
    detail = response.json()["detail"]
    if isinstance(detail, list):
        return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in detail)
    return str(detail)
