"""A span's input and output as a trace shows them: in full, as searchable text and in brief."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from opengrade_app import jsontext
from opengrade_app.traces.conventions import chat, lookup
from opengrade_app.traces.conventions.lookup import Lookup
from opengrade_app.traces.conventions.parts import Message
from opengrade_app.traces.conventions.values import decoded
from opengrade_app.traces.payload import Attributes

PREVIEW_CHARACTERS = 200

_QUESTION_KEYS = ("question", "query", "input", "prompt", "message", "messages", "text", "content")
_ANSWER_KEYS = ("answer", "output", "response", "result", "message", "messages", "text", "content")
_INLINE_FILE = re.compile(r"data:([\w.+-]{1,40}/[\w.+-]{1,80});base64,[\w+/=-]*", re.ASCII)


class Gist(NamedTuple):
    # As it was sent, or the one message that matters if it was a conversation.
    value: Any = None
    text: str = ""
    preview: str | None = None
    # All of what the preview begins.
    said: str = ""


def input_of(attributes: Attributes) -> Gist:
    sent, messages = _side(attributes, "input", lookup.TRACE_INPUT, lookup.INPUT, chat.asked)
    asked = [message for message in messages if message["role"] in ("user", "human")]
    return _gist(_arguments(sent), asked or messages, _QUESTION_KEYS)


def output_of(attributes: Attributes) -> Gist:
    sent, messages = _side(attributes, "output", lookup.TRACE_OUTPUT, lookup.OUTPUT, chat.answered)
    return _gist(sent, messages, _ANSWER_KEYS)


def _side(
    attributes: Attributes, side: str, stated: Lookup, own: Lookup, read: Callable[[Any], Any]
) -> tuple[Any, list[Message]]:
    """What the span states for its trace, or else its own: as it was sent, and as messages."""
    if stated.has_any(attributes):
        sent = stated.read(attributes).get(f"trace_{side}")
        return sent, read(sent) or []
    found = own.read(attributes)
    return found.get(side), found.get(f"{side}_messages", [])


def _arguments(sent: Any) -> Any:
    """Decorators record a function's input as `args` and `kwargs`."""
    match sent:
        case {"args": [], "kwargs": dict(named), **others} if not others:
            return named or None
        case {"args": [only], "kwargs": dict(named), **others} if not (named or others):
            return only
    return sent


def _gist(sent: Any, messages: list[Message], keys: tuple[str, ...]) -> Gist:
    said = messages and (messages[-1]["content"] or messages[-1].get("tool_calls"))
    is_json = isinstance(sent, str) and sent.startswith(("{", "[", '"'))
    # Beside messages, a structured value is the provider's whole request or reply.
    is_envelope = is_json or not isinstance(sent, str)
    value = said if said and is_envelope else sent
    heart = _in_words(messages[-1]) if said else _heart(decoded(sent) if is_json else sent, keys)
    brief = jsontext.as_text(heart)
    # The last message comes first, so that it is searchable however long the history before it.
    text = brief if brief is sent or sent is None else f"{brief} {jsontext.as_text(sent)}"
    opening = _without_files(brief).lstrip()[: 4 * PREVIEW_CHARACTERS]
    preview = " ".join(opening.split())
    if len(preview) > PREVIEW_CHARACTERS:
        preview = preview[: PREVIEW_CHARACTERS - 1] + "…"
    return Gist(value, _without_files(text), preview or None, brief)


def _in_words(message: Message) -> str:
    return message["content"] or " ".join(
        f"{call.get('name')}({jsontext.as_text(call.get('arguments'))})"
        for call in message["tool_calls"]
    )


def _heart(value: Any, keys: tuple[str, ...]) -> Any:
    """The part of a JSON value that a person would read first."""
    if isinstance(value, dict):
        if value.keys() == {"args", "kwargs"}:
            return _first_argument(value, keys)
        return next((_heart(value[key], keys) for key in keys if value.get(key)), value)
    last = value[-1] if value and isinstance(value, list) else None
    return _heart(last, keys) if isinstance(last, dict) and "content" in last else value


def _first_argument(call: dict[str, Any], keys: tuple[str, ...]) -> Any:
    named = _heart(call["kwargs"], keys)
    given = call["args"] if isinstance(call["args"], list) else []
    return next((value for value in (named, *given) if isinstance(value, str)), call)


def _without_files(text: str) -> str:
    return _INLINE_FILE.sub(r"[\1]", text) if ";base64," in text else text
