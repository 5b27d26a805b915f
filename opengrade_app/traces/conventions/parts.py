"""The parts that a message is made of, as the model providers and the conventions spell them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from opengrade_app import jsontext
from opengrade_app.traces.conventions.values import decoded, first, structured

Message = dict[str, Any]
Part = dict[str, Any]


@dataclass
class Gathered:
    """One message's parts, by what they are."""

    texts: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    calls: list[dict[str, Any]] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)


def gather(content: Any) -> Gathered:
    """A part of an unknown type is kept as JSON text."""
    gathered = Gathered()
    for part in content if isinstance(content, list) else [content]:
        if read := reader_of(part):
            read(gathered, part)
        else:
            gathered.texts.append(jsontext.as_text(part))
    return gathered


def reader_of(part: Any) -> Callable[[Gathered, Part], None] | None:
    if not isinstance(part, dict):
        return None
    if "type" in part:
        return _BY_TYPE.get(str(part["type"]))
    # Gemini and Bedrock name a part by its only key.
    return next((read for key, read in _BY_KEY.items() if part.get(key)), None)


def are_parts(value: Any) -> bool:
    """Whether a list is content. A user's own data can look like it, and must lose no field."""
    return bool(value) and isinstance(value, list) and all(map(_is_surely_a_part, value))


def unpacked(content: Any) -> Any:
    """Content that has parts, where it had to be written as text."""
    found = structured(content)
    return found if are_parts(found) else content


def tool_call(call: Any) -> dict[str, Any]:
    if not isinstance(call, dict):
        return {"name": call}
    function = _inner(call, "function", "functionCall", "function_call", "toolUse")
    return {
        "id": first(function, "call_id", "toolCallId", "toolUseId", "id") or call.get("id"),
        "name": first(function, "name", "toolName", "tool.name"),
        "arguments": decoded(first(function, "arguments", "args", "input", "tool.args")),
    }


def joined(texts: list[str]) -> str:
    return "\n\n".join(filter(None, texts))


def _text(gathered: Gathered, part: Part) -> None:
    kept = gathered.thoughts if part.get("thought") else gathered.texts
    kept.append(jsontext.as_text(first(part, "text", "content", "refusal")))


def _thought(gathered: Gathered, part: Part) -> None:
    gathered.thoughts += gather(first(part, "thinking", "text", "content", "summary")).texts


def _call(gathered: Gathered, part: Part) -> None:
    gathered.calls.append(tool_call(part))


def _result(gathered: Gathered, part: Part) -> None:
    part = _inner(part, "functionResponse", "function_response", "toolResult")
    result = first(part, "response", "result", "output", "content")
    if isinstance(result, dict) and result.keys() == {"type", "value"}:
        result = result["value"]
    is_content = are_parts(result) and all(reader_of(one) in (_text, _file) for one in result)
    inner = gather(result) if is_content else Gathered(texts=[jsontext.as_text(result)])
    gathered.results.append(
        {
            "role": "tool",
            "name": first(part, "name", "toolName"),
            "content": joined(inner.texts),
            "images": [{"url": url} for url in inner.images],
            "tool_call_id": first(part, "call_id", "tool_use_id", "toolCallId", "toolUseId", "id"),
        }
    )


def _is_surely_a_part(part: Any) -> bool:
    return bool(reader_of(part)) and ("type" in part or len(part) == 1)


def _file(gathered: Gathered, part: Part) -> None:
    source = _inner(part, "image_url", "source", "file", "inline_data", "inlineData")
    data = first(source, "url", "uri", "image_url", "image", "data", "content", "file_data")
    media_type = first(source, "mime_type", "media_type", "mediaType", "mimeType")
    is_image = "image" in f"{part.get('type')} {media_type} {part.get('modality')}"
    if not is_image or not isinstance(data, str):
        label = first(source, "filename", "file_id", "uri", "url") or media_type or "file"
        gathered.texts.append(f"[{jsontext.as_text(label)[:200]}]")
    elif media_type and ":" not in data[:20]:
        gathered.images.append(f"data:{media_type};base64,{data}")
    else:
        gathered.images.append(data)


def _inner(part: Part, *keys: str) -> Part:
    return next((part[key] for key in keys if isinstance(part.get(key), dict)), part)


_BY_TYPE = {
    name: read
    for read, names in (
        (_text, "text input_text output_text summary_text reasoning_text refusal"),
        (_thought, "reasoning thinking"),
        (_call, "tool_call tool-call tool_use function function_call server_tool_use"),
        (_result, "tool_call_response tool-result tool_result function_call_output"),
        (_file, "image image_url image-url input_image input_file file blob binary uri"),
    )
    for name in names.split()
}
_BY_KEY = {
    key: read
    for read, keys in (
        (_text, "text"),
        (_call, "functionCall function_call toolUse toolCallId tool.name"),
        (_result, "functionResponse function_response toolResult"),
        (_file, "inline_data inlineData"),
    )
    for key in keys.split()
}
