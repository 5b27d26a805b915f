import contextlib
from typing import Any

from opengrade.connection import is_id
from opengrade.errors import Conflict, NotFound
from opengrade.resources import Json, Resource, Rows
from opengrade.settings import project_name, slug_of


class Projects(Resource):
    def list(self, **filters: Any) -> Rows:
        return self._get("projects", **filters)

    def create(self, name: str, **fields: Any) -> Json:
        return self._write("POST", "projects", body={"name": name, **fields})

    def get(self, reference: str) -> Json:
        """The project with this id, slug or name."""
        try:
            return self._get("projects", reference)
        except NotFound:
            found = self.list(name=reference) or self.list(slug=slug_of(reference))
            if len(found) != 1:
                raise
            return found[0]

    def ensure(self, reference: str) -> Json:
        """The same, created on first use."""
        try:
            return self.get(reference)
        except NotFound:
            if is_id(reference):
                raise
        # A conflict means that someone else has just created it.
        with contextlib.suppress(Conflict):
            return self.create(reference)
        return self.get(slug_of(reference))

    def delete(self, project: str) -> None:
        self._write("DELETE", "projects", project)

    def set_retention(self, days: int | None, project: str | None = None) -> Json:
        """Keep production data for this long, or with None for the server's default."""
        found: str = project or self.get(project_name())["id"]
        return self._write("PUT", "projects", found, "retention", body={"retention_days": days})
