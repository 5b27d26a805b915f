"""Reads a span's payload into messages, documents and the rest, by the conventions' tables."""

from typing import Any

from opengrade_app.traces.conventions import lookup
from opengrade_app.traces.conventions.recorded import readable_attributes
from opengrade_app.traces.payload import unpack


def read_content(blob: bytes, *, clip: int | None = None) -> dict[str, Any]:
    """The fields of a `SpanContent`. No text is longer than `clip` characters and an ellipsis."""
    payload = unpack(blob)
    content = {**payload, **lookup.CONTENT.read(readable_attributes(payload))}
    content["events"] += content.pop("logs", [])
    content.pop("writes", None)
    # Many clients record the request as messages, and of the reply only its text.
    if "input_messages" in content and isinstance(reply := content.get("output"), str):
        content.setdefault("output_messages", [{"role": "assistant", "content": reply}])
    if clip is None:
        return content
    shortened = _clip(content, clip)
    return {**shortened, "clipped": shortened != content}


def _clip(value: Any, characters: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= characters else value[:characters] + "…"
    if isinstance(value, list):
        return [_clip(member, characters) for member in value]
    if isinstance(value, dict):
        return {key: _clip(member, characters) for key, member in value.items()}
    return value
