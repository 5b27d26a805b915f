import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from opengrade.connection import is_id
from opengrade.errors import BadConfiguration, NotFound
from opengrade.resources import Json, Resource, Rows

File = str | os.PathLike[str]


class Datasets(Resource):
    def list(self, project: str, **filters: Any) -> Rows:
        return self._get("projects", project, "datasets", **filters)

    def create(self, project: str, name: str, **fields: Any) -> Json:
        return self._write("POST", "projects", project, "datasets", body={"name": name, **fields})

    def get(self, project: str, reference: str) -> Json:
        """The newest version with this name, or the version with this id, without its items."""
        if named := self.list(project, name=reference, latest=True):
            return named[0]
        if not is_id(reference):
            raise NotFound(f"The project has no dataset named '{reference}'.")
        found = self._get("datasets", reference, limit=1)
        del found["items"]
        return found

    def items(self, dataset_id: str) -> Rows:
        return self._get("datasets", dataset_id)["items"]

    def add_items(self, dataset_id: str, items: Iterable[Mapping[str, Any]]) -> Json:
        return self._write("POST", "datasets", dataset_id, "items", body={"items": [*items]})

    def import_file(self, dataset_id: str, path: File) -> Json:
        """Add a file's good rows. The answer's `errors` lists the others."""
        path_parts = ("datasets", dataset_id, "items", "import")
        return self._write("POST", *path_parts, files=_upload(path))

    def upload(
        self, project: str, path: File, content: bytes | None = None, *, name: str | None = None
    ) -> Json:
        """The version of `name`, by default the file's, that holds just this file's rows.

        It is made unless there is one. `content` stands in for reading the file.
        """
        return self._write(
            "PUT",
            *("projects", project, "datasets"),
            data={"name": name or Path(path).name},
            files=_upload(path, content),
        )

    def export(self, dataset_id: str, format: Literal["csv", "jsonl"] = "csv") -> bytes:
        path = ("api", "v1", "datasets", dataset_id, "export")
        return self._connection.send(
            "GET", *path, repeatable=True, params={"format": format}
        ).content

    def delete(self, dataset_id: str) -> None:
        self._write("DELETE", "datasets", dataset_id)


def _upload(path: File, content: bytes | None = None) -> dict[str, tuple[str, bytes]]:
    try:
        return {"file": (Path(path).name, Path(path).read_bytes() if content is None else content)}
    except OSError as error:
        raise BadConfiguration(f"Cannot read {os.fspath(path)}: {error.strerror}.") from None
