"""The groups of methods on a `Client`."""

from typing import Any

from opengrade.connection import Connection
from opengrade.values import to_json

Json = dict[str, Any]
Rows = list[Json]


class Resource:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def _get(self, *path: str, **query: Any) -> Any:
        given = {name: to_json(value) for name, value in query.items() if value is not None}
        return self._connection.request("GET", *path, params=given)

    def _write(self, method: str, *path: str, body: Any = None, **options: Any) -> Any:
        return self._connection.request(method, *path, json=to_json(body), **options)
