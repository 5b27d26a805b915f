"""Content that the GenAI conventions put in events: a span's own, or log records sent apart."""

from collections.abc import Iterable
from typing import Any

from opengrade_app.traces.conventions import parts
from opengrade_app.traces.conventions.genai import INPUT_MESSAGES, OUTPUT_MESSAGES
from opengrade_app.traces.conventions.values import mapping, structured
from opengrade_app.traces.payload import Attributes

# These hold attributes that could as well be the span's.
_DETAILS = (
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
)
_CHOICE = "gen_ai.choice"
_ROLES = {
    f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")
}
NAMES = frozenset((*_DETAILS, _CHOICE, *_ROLES))


def lifted(events: Iterable[tuple[Any, Attributes]]) -> Attributes:
    """What these named events say, as the attributes of a span."""
    found: Attributes = {}
    asked, answered = [], []
    for name, attributes in events:
        if not isinstance(name, str) or name not in NAMES:
            continue
        if name in _DETAILS:
            found |= attributes
            continue
        # A span's event has no body, so some emitters put it in an attribute.
        body = mapping(attributes.get("gen_ai.event.content")) or attributes
        if name == _CHOICE:
            answered.append(_choice(body))
        else:
            asked.append(_message(body, _ROLES[name]))
    for attribute, messages in ((INPUT_MESSAGES, asked), (OUTPUT_MESSAGES, answered)):
        if any(message["content"] or message["tool_calls"] for message in messages):
            found.setdefault(attribute, messages)
    return found


def _message(body: Attributes, role: str) -> dict[str, Any]:
    return {
        "role": body.get("role") or role,
        "content": parts.unpacked(body.get("content")),
        "tool_calls": structured(body.get("tool_calls")),
        "tool_call_id": body.get("id") if role == "tool" else None,
    }


def _choice(body: Attributes) -> dict[str, Any]:
    said = structured(body.get("message"))
    message = said if isinstance(said, dict) else {"content": body.get("message")}
    return _message({"tool_calls": body.get("tool_calls"), **message}, "assistant")
