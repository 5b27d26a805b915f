"""A span's input and output as a trace shows them: in full, as searchable text and in brief."""

import re
from typing import Any, NamedTuple

from opengrade_app import jsontext
from opengrade_app.traces.conventions import lookup
from opengrade_app.traces.conventions.values import decoded
from opengrade_app.traces.payload import Attributes

PREVIEW_CHARACTERS = 200

_QUESTION_KEYS = ("question", "query", "input", "prompt", "message", "messages", "text", "content")
_ANSWER_KEYS = ("answer", "output", "response", "result", "message", "messages", "text", "content")
_INLINE_FILE = re.compile(r"data:([\w.+-]{1,40}/[\w.+-]{1,80});base64,[\w+/=-]*", re.ASCII)


class Gist(NamedTuple):
    # As it was sent, or the one message that matters if only messages were.
    value: Any = None
    text: str = ""
    preview: str | None = None


def input_of(attributes: Attributes) -> Gist:
    found = lookup.INPUT.read(attributes)
    messages = found.get("input_messages", [])
    asked = [message for message in messages if message["role"] in ("user", "human")]
    return _gist(found.get("input"), asked or messages, _QUESTION_KEYS)


def output_of(attributes: Attributes) -> Gist:
    found = lookup.OUTPUT.read(attributes)
    return _gist(found.get("output"), found.get("output_messages", []), _ANSWER_KEYS)


def _gist(sent: Any, messages: list[dict[str, Any]], keys: tuple[str, ...]) -> Gist:
    said = messages and (messages[-1]["content"] or messages[-1].get("tool_calls"))
    value = (said or None) if sent is None else sent
    is_json = isinstance(value, str) and value.startswith(("{", "[", '"'))
    brief = jsontext.as_text(said or _heart(decoded(value) if is_json else value, keys))
    # The last message comes first, so that it is searchable however long the history before it.
    text = brief if brief is value else f"{brief} {jsontext.as_text(value)}"
    opening = _without_files(brief).lstrip()[: 4 * PREVIEW_CHARACTERS]
    preview = " ".join(opening.split())
    if len(preview) > PREVIEW_CHARACTERS:
        preview = preview[: PREVIEW_CHARACTERS - 1] + "…"
    return Gist(value, _without_files(text), preview or None)


def _heart(value: Any, keys: tuple[str, ...]) -> Any:
    """The part of a JSON value that a person would read first."""
    if isinstance(value, dict):
        return next((_heart(value[key], keys) for key in keys if value.get(key)), value)
    last = value[-1] if value and isinstance(value, list) else None
    return _heart(last, keys) if isinstance(last, dict) and "content" in last else value


def _without_files(text: str) -> str:
    return _INLINE_FILE.sub(r"[\1]", text) if ";base64," in text else text
