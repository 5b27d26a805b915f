from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from opengrade.connection import PROTOBUF, is_id
from opengrade.resources import Json, Resource

_PAGE_ROWS = 200


class Traces(Resource):
    def search(self, project: str, **filters: Any) -> Iterator[Json]:
        """Every trace that the filters keep, newest first, fetched a page at a time."""
        cursor = None
        while True:
            page = self._get(
                "projects", project, "traces", **filters, limit=_PAGE_ROWS, cursor=cursor
            )
            yield from page["items"]
            if not (cursor := page["next_cursor"]):
                return

    def get(self, project: str, trace_id: str) -> Json:
        return self._get("projects", project, "traces", trace_id)

    def monitoring(self, project: str, **filters: Any) -> Json:
        return self._get("projects", project, "monitoring", **filters)

    def add_scores(self, project: str, scores: Iterable[Mapping[str, Any]]) -> Json:
        body = {"scores": [*scores]}
        return self._write("POST", "projects", project, "trace-scores", body=body, repeatable=True)

    def score_summary(self, project: str, **window: Any) -> Json:
        return self._get("projects", project, "trace-scores", "summary", **window)

    def export(self, project: str, request: bytes) -> None:
        """Send an OTLP request in protobuf. An unknown slug creates its project."""
        header = b"X-Project-Id" if is_id(project) else b"X-Project-Slug"
        headers = {header: project.encode(), b"Content-Type": PROTOBUF.encode()}
        self._connection.send(
            "POST", "v1", "traces", repeatable=True, content=request, headers=headers
        )
