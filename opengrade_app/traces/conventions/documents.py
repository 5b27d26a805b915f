"""Reads documents out of what a retriever returned."""

from typing import Any

from opengrade_app.traces.conventions.values import decoded, first

_TEXT = ("page_content", "pageContent", "content", "text")


def documents(value: Any) -> list[dict[str, Any]] | None:
    value = decoded(value)
    members = first(value, "documents", "results") if isinstance(value, dict) else value
    return [_document(member) for member in members] if isinstance(members, list) else None


def _document(member: Any) -> dict[str, Any]:
    if not isinstance(member, dict):
        return {"text": member}
    metadata = member.get("metadata")
    about = metadata if isinstance(metadata, dict) else {}
    text, own_id = first(member, *_TEXT), first(member, "id", "doc_id")
    is_reference = member.keys() <= {"id", "score"}
    return {
        "id": first(about, "id", "doc_id", "doc_uri") if own_id is None else own_id,
        "text": member if text is None and not is_reference else text,
        "score": member.get("score", about.get("score")),
        "metadata": metadata,
    }
