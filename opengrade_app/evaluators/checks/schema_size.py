"""Counts a JSON Schema's parts with each $ref written out: a few lines can stand for billions."""

import math
from typing import Any
from urllib.parse import unquote


class SchemaSize:
    def __init__(self, schema: dict[str, Any]) -> None:
        self._schema = schema
        self._counted: dict[str, float | None] = {}
        self.recursive = False
        try:
            self.parts = self._follow("#")
        except RecursionError:
            self.parts = math.inf

    def _count(self, node: Any) -> float:
        if isinstance(node, list):
            return sum(map(self._count, node))
        if not isinstance(node, dict):
            return 0
        links = [node.get(key) for key in ("$ref", "$dynamicRef", "$recursiveRef")]
        linked = sum(self._follow(link) for link in links if isinstance(link, str))
        inner = (value for key, value in node.items() if key not in ("$defs", "definitions"))
        return 1 + linked + sum(map(self._count, inner))

    def _follow(self, link: str) -> float:
        if link not in self._counted:
            self._counted[link] = None
            if (target := self._resolve(link)) is not None:
                self._counted[link] = self._count(target)
        parts = self._counted[link]
        # Still being counted, or an anchor, which could lead anywhere.
        self.recursive |= parts is None
        return parts or 0

    def _resolve(self, link: str) -> Any:
        start, *steps = unquote(link).split("/")
        node = self._schema if start == "#" else None
        for step in steps:
            entries = {str(i): v for i, v in enumerate(node)} if isinstance(node, list) else node
            key = step.replace("~1", "/").replace("~0", "~")
            node = entries.get(key) if isinstance(entries, dict) else None
        return node
