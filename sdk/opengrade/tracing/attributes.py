"""A span's fields as OpenInference attributes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict

from opengrade.values import as_text, dumps

Kind = Literal["chain", "agent", "generation", "tool", "retriever"]

KINDS = {
    "chain": "CHAIN",
    "agent": "AGENT",
    "generation": "LLM",
    "tool": "TOOL",
    "retriever": "RETRIEVER",
}


class Fields(TypedDict, total=False):
    """What a span can say. `usage` and `messages` take OpenAI's and Anthropic's shapes."""

    input: Any
    output: Any
    expected_output: Any
    metadata: Mapping[str, Any]
    user_id: str | int
    session_id: str | int
    tags: Sequence[str]
    model: str
    provider: str
    parameters: Mapping[str, Any]
    messages: Sequence[Any]
    usage: Any
    cost_usd: float
    documents: Sequence[Any]


Attributes = Iterator[tuple[str, Any]]

_TEXT_FIELDS = {
    "expected_output": "opengrade.expected_output",
    "metadata": "metadata",
    "user_id": "user.id",
    "session_id": "session.id",
    "model": "llm.model_name",
    "provider": "llm.provider",
    "parameters": "llm.invocation_parameters",
}
# Room for an inline image, while a span stays well within one request.
_CHARACTERS = 8_000_000


def attributes_of(name: str, kind: str, fields: dict[str, Any]) -> Attributes:
    """The fields are JSON values. What the kind implies fills in those that were not given."""
    fields = _implied(kind, fields.get("input"), fields.get("output")) | fields
    for key, value in _attributes(name, kind, fields):
        if value is not None:
            yield key, value[:_CHARACTERS] if isinstance(value, str) else value


def documents_of(kind: str, fields: dict[str, Any]) -> list[dict[str, Any]] | None:
    found = fields.get("documents", fields.get("output") if kind == "retriever" else None)
    return [_document(entry) for entry in found] if isinstance(found, list) else None


def _attributes(name: str, kind: str, fields: dict[str, Any]) -> Attributes:
    yield "openinference.span.kind", KINDS.get(kind, kind.upper())
    yield "tool.name", name if kind == "tool" else None
    for side in ("input", "output"):
        if (value := fields.get(side)) is not None:
            yield f"{side}.value", as_text(value)
            yield f"{side}.mime_type", None if isinstance(value, str) else "application/json"
    for field in _TEXT_FIELDS.keys() & fields.keys():
        yield _TEXT_FIELDS[field], as_text(fields[field])
    if tags := fields.get("tags"):
        yield "tag.tags", [as_text(tag) for tag in (tags if isinstance(tags, list) else [tags])]
    yield "llm.cost.total", fields.get("cost_usd")
    if isinstance(usage := fields.get("usage"), dict):
        yield from _usage(usage)
    # The lists come last: they are what an application's own exporters can best spare.
    for index, document in enumerate(documents_of(kind, fields) or ()):
        prefix = f"retrieval.documents.{index}.document"
        yield f"{prefix}.id", document["id"]
        yield f"{prefix}.content", document["text"]
        yield f"{prefix}.score", document["score"]
        yield f"{prefix}.metadata", dumps(document["metadata"]) if document["metadata"] else None
    yield from _messages("llm.output_messages", fields.get("replies"))
    yield from _messages("llm.input_messages", fields.get("messages"))


def _implied(kind: str, given: Any, answer: Any) -> dict[str, Any]:
    """A generation's model, messages and usage, from its arguments and its provider's response."""
    if kind != "generation":
        return {}
    call = given if isinstance(given, dict) else {"messages": given}
    response = answer if isinstance(answer, dict) else {}
    if isinstance(choices := response.get("choices"), list):
        replies = [_at(choice, "message") for choice in choices]
    else:
        replies = [{"role": "assistant", "content": answer} if isinstance(answer, str) else answer]
    implied = {
        "model": response.get("model") or call.get("model"),
        "messages": call.get("messages"),
        "usage": response.get("usage"),
        "replies": replies,
    }
    return {field: value for field, value in implied.items() if value is not None}


def _usage(usage: dict[str, Any]) -> Attributes:
    def count(*paths: str) -> int | None:
        found = (_at(usage, path) for path in paths)
        return next((figure for figure in found if isinstance(figure, int)), None)

    # Anthropic alone leaves cached tokens out of its input tokens.
    read, written = count("cache_read_input_tokens"), count("cache_creation_input_tokens")
    prompt = count("prompt_tokens")
    if prompt is None and (fresh := count("input_tokens")) is not None:
        prompt = fresh + (read or 0) + (written or 0)
    cached = count("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens")
    reasoning = count(
        "completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens"
    )
    yield "llm.token_count.prompt", prompt
    yield "llm.token_count.completion", count("completion_tokens", "output_tokens")
    yield "llm.token_count.total", count("total_tokens")
    yield "llm.token_count.prompt_details.cache_read", cached or read
    yield "llm.token_count.prompt_details.cache_write", written
    yield "llm.token_count.completion_details.reasoning", reasoning


def _messages(prefix: str, messages: Any) -> Attributes:
    listed = messages if isinstance(messages, list) else ()
    for index, message in enumerate(each for each in listed if _at(each, "role")):
        at = f"{prefix}.{index}.message"
        for key in ("role", "name", "tool_call_id"):
            yield f"{at}.{key}", _text(message.get(key))
        content = message.get("content")
        parts = content if isinstance(content, list) else []
        calls = [*(message.get("tool_calls") or ()), *filter(_is_tool_use, parts)]
        yield f"{at}.content", None if parts else _text(content)
        for number, part in enumerate(each for each in parts if not _is_tool_use(each)):
            yield from _part(f"{at}.contents.{number}.message_content", part)
        for number, call in enumerate(calls):
            yield from _tool_call(f"{at}.tool_calls.{number}.tool_call", call)


def _part(prefix: str, part: Any) -> Attributes:
    image = _at(part, "image_url.url")
    yield f"{prefix}.type", "image" if image else "text"
    yield f"{prefix}.image.image.url", _text(image)
    yield f"{prefix}.text", None if image else _text(_at(part, "text") or part)


def _tool_call(prefix: str, call: Any) -> Attributes:
    yield f"{prefix}.id", _text(_at(call, "id"))
    yield f"{prefix}.function.name", _text(_at(call, "function.name") or _at(call, "name"))
    yield (
        f"{prefix}.function.arguments",
        _text(_at(call, "function.arguments") or _at(call, "input")),
    )


def _is_tool_use(part: Any) -> bool:
    return _at(part, "type") == "tool_use"


def _document(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        # As on the server: a list of ids and a list of passages look the same.
        return {"id": _text(entry), "text": _text(entry), "score": None, "metadata": None}
    score = entry.get("score")
    return {
        "id": _text(entry.get("id")),
        "text": _text(entry.get("text") or entry.get("content") or entry.get("page_content")),
        "score": score if isinstance(score, int | float) else None,
        "metadata": entry.get("metadata"),
    }


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any) -> str | None:
    return None if value is None else as_text(value)
