"""The REST API of an OpenGrade server."""

import os
import time
import uuid
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import quote

import httpx

from opengrade.errors import BadConfiguration, CouldNotRun, NotFound
from opengrade.results import GateResult

DEFAULT_URL = "http://127.0.0.1:8000"
ALIAS_PREFIX = "alias:"

_SECONDS_BETWEEN_TRIES = (1, 2, 4)


class Client:
    """`url` and `api_key` default to OPENGRADE_URL and OPENGRADE_API_KEY."""

    def __init__(self, url: str | None = None, *, api_key: str | None = None) -> None:
        address = _parse_address(url or os.environ.get("OPENGRADE_URL") or DEFAULT_URL)
        # This one is printed and goes into reports, so it holds no password.
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        key = (api_key or os.environ.get("OPENGRADE_API_KEY") or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise BadConfiguration("The API key holds characters that no key has. Copy it again.")
        self._http = httpx.Client(
            base_url=f"{str(address).rstrip('/')}/api/v1",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(300, connect=10),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_details: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, *path: str, **options: Any) -> Any:
        """Call the route whose path below /api/v1 has these parts, and return its JSON."""
        route = "/".join(quote(part, safe="") for part in path)
        try:
            response = self._http.request(method, route, **options)
            for seconds in _SECONDS_BETWEEN_TRIES:
                # A 503 means that nothing was stored, so any request may be sent again.
                if response.status_code != 503:
                    break
                time.sleep(seconds)
                response = self._http.request(method, route, **options)
        except httpx.HTTPError as error:
            raise CouldNotRun(
                f"No answer from {self.url} ({error}). Is the server running, and is that its URL?"
            ) from error
        return self._read(response)

    def get_project(self, reference: str) -> dict[str, Any]:
        """The project with this id, slug or name."""
        try:
            return self.request("GET", "projects", reference)
        except NotFound:
            named = self.request("GET", "projects", params={"name": reference})
            if len(named) != 1:
                raise
            return named[0]

    def get_experiment(self, project_id: str, reference: str) -> dict[str, Any]:
        """The experiment with this id, the newest with this name, or the target of `alias:NAME`."""
        if reference.startswith(ALIAS_PREFIX):
            alias = reference.removeprefix(ALIAS_PREFIX).strip()
            if not alias:
                raise BadConfiguration(f"Name an alias after '{ALIAS_PREFIX}', such as alias:main.")
            found = self.request("GET", "projects", project_id, "experiment-aliases", alias)
            return self.request("GET", "experiments", found["experiment_id"])
        named = self.request(
            "GET", "projects", project_id, "experiments", params={"name": reference, "limit": 1}
        )
        if named:
            return named[0]
        if is_id(reference):
            return self.request("GET", "experiments", reference)
        raise NotFound(f"The project has no experiment named '{reference}'.")

    def release_check(
        self,
        project_id: str,
        experiment_id: str,
        policy: Mapping[str, Any],
        *,
        baseline_id: str | None = None,
    ) -> GateResult:
        """Check an experiment against a policy. A gate that fails is a result, not an error."""
        body = {
            "experiment_id": experiment_id,
            "baseline_experiment_id": baseline_id,
            "policy": policy,
        }
        answer = self.request("POST", "projects", project_id, "release-check", json=body)
        return GateResult.from_json(answer)

    def _read(self, response: httpx.Response) -> Any:
        status = response.status_code
        if status == 204:
            return None
        try:
            body = response.json()
            detail = None if response.is_success else _describe(body["detail"])
        except (ValueError, KeyError, TypeError):
            raise CouldNotRun(
                f"{self.url} answered {status}, but not as OpenGrade does. Check the URL."
            ) from None
        if response.is_success:
            return body
        if status in (401, 403):
            raise BadConfiguration(f"{detail} Check OPENGRADE_API_KEY.")
        if response.is_client_error and status not in (408, 429):
            raise (NotFound if status == 404 else BadConfiguration)(detail)
        raise CouldNotRun(f"The server answered {status}: {detail}")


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


def _describe(detail: Any) -> str:
    if isinstance(detail, list):
        return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in detail)
    return str(detail)
