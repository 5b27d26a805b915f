"""The server and project that the demo fills. It is reached only over HTTP, as any user would."""

from datetime import datetime
from typing import Any

from opengrade.client import Client
from opengrade.errors import NotFound

PROJECT = "demo"


class Target:
    def __init__(self, url: str, api_key: str | None) -> None:
        self.url = url
        self.client = Client(url, api_key=api_key)
        self.headers = {"X-Project-Slug": PROJECT}
        if api_key:
            self.headers["Authorization"] = f"Bearer {api_key}"
        try:
            project = self.request("GET")
        except NotFound:
            new = {"name": "Fernwheel help desk (demo)", "slug": PROJECT}
            project = self.client.request("POST", "projects", json=new)
        self.created_at = datetime.fromisoformat(project["created_at"])

    def request(self, method: str, *path: str, **options: Any) -> Any:
        """Call a route below the project."""
        return self.client.request(method, "projects", PROJECT, *path, **options)

    def ensure(self, collection: str, name: str, **fields: Any) -> dict[str, Any]:
        """The first dataset, experiment or the like that had this name, made if there is none."""
        if named := self.request("GET", collection, params={"name": name}):
            return min(named, key=lambda each: datetime.fromisoformat(each["created_at"]))
        return self.request("POST", collection, json={"name": name, **fields})

    def page(self, path: str = "") -> str:
        return f"{self.url}/projects/{PROJECT}{path}"
