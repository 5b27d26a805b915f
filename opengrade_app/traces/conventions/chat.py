"""Reads messages out of requests and replies in the shapes of the model providers.

Several conventions record a call just as it was made, so this is not tied to any one of them.
"""

from typing import Any

from opengrade_app.traces.conventions import parts
from opengrade_app.traces.conventions.parts import Message
from opengrade_app.traces.conventions.values import decoded, first

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
# LangChain gives a message a type in place of a role.
_TYPES = ("human", "ai", "system", "tool")
_TURNS = ("messages", "contents", "input", "prompt")
_INSTRUCTIONS = ("system", "instructions", "system_instruction")
_REQUEST = {*_TURNS, *_INSTRUCTIONS, "tools", "tool_choice", "functions", "function_call"}


def asked(value: Any) -> list[Message] | None:
    """The messages of a request, or None if the value is something else."""
    value = decoded(value)
    if not isinstance(value, dict) or _role(value):
        return conversation(value, "user")
    if "model" not in value and not value.keys() <= _REQUEST:
        return None
    turns = first(value, *_TURNS)
    if isinstance(turns, str) and ("model" in value or "prompt" in value):
        turns = {"role": "user", "content": turns}
    return with_instructions(first(value, *_INSTRUCTIONS), conversation(turns, "user"))


def answered(value: Any) -> list[Message] | None:
    """The messages of a reply, or None if the value is something else."""
    value = decoded(value)
    if isinstance(value, dict) and not _role(value):
        if isinstance(choices := first(value, "choices", "candidates"), list):
            value = list(map(chosen, choices))
        elif len(value) == 1 or not value.keys().isdisjoint(("model", "index", "usage")):
            value = first(value, "output", "messages", "message")
    return conversation(value, "assistant")


def chosen(choice: Any) -> Any:
    """The message in one of a reply's choices."""
    if not isinstance(choice, dict):
        return None
    said = first(choice, "message", "content", "text")
    message = said if isinstance(said, dict) else {"content": said}
    if message.keys() == {"content"} and said is None and "finish_reason" not in choice:
        return None
    return {"tool_calls": choice.get("tool_calls"), **message, "role": "assistant"}


def conversation(value: Any, role: str) -> list[Message] | None:
    """One message or a list of them. `role` is for a message that has parts and names none."""
    members = value if isinstance(value, list) else [value]
    if len(members) == 1 and isinstance(members[0], list):
        members = members[0]
    if not any(map(_is_turn, members)) or not all(isinstance(one, dict) for one in members):
        return None
    return [message for member in members for message in _turn(member, role)] or None


def with_instructions(instructions: Any, messages: list[Message] | None) -> list[Message] | None:
    if not instructions or not messages or messages[0]["role"] == "system":
        return messages
    return [*_turn({"role": "system", "content": instructions}, "system"), *messages]


def offered_tools(value: Any) -> Any:
    request = decoded(value)
    tools = request.get("tools") if isinstance(request, dict) and asked(request) else None
    return tools if isinstance(tools, list) else None


def _role(value: dict[str, Any]) -> str | None:
    """None unless this is a message: a user's own record can have a `role` too."""
    role = value.get("role") or (value.get("type") in _TYPES and value["type"])
    is_message = not value.keys().isdisjoint(("content", "parts", "tool_calls", "function_call"))
    return _ROLES.get(role.lower(), role.lower()) if isinstance(role, str) and is_message else None


def _is_turn(value: Any) -> bool:
    """OpenAI's Responses API puts tool calls and their results beside the messages."""
    if not isinstance(value, dict):
        return False
    is_call = "call_id" in value or "toolCallId" in value or "tool.name" in value
    return bool(_role(value) or _is_only_parts(value) or (is_call and parts.reader_of(value)))


def _is_only_parts(value: dict[str, Any]) -> bool:
    return value.keys() == {"parts"} and parts.are_parts(value["parts"])


def _turn(turn: dict[str, Any], usual_role: str) -> list[Message]:
    """Reasoning and tool results are shown as messages of their own."""
    if role := _role(turn) or (_is_only_parts(turn) and usual_role):
        gathered = parts.gather(first(turn, "parts", "content", "refusal"))
        calls = first(turn, "tool_calls", "function_call") or []
        gathered.calls += map(parts.tool_call, calls if isinstance(calls, list) else [calls])
    else:
        role, gathered = "assistant", parts.gather(turn)
    thought = parts.joined(gathered.thoughts)
    before = [*gathered.results, *([{"role": "reasoning", "content": thought}] if thought else [])]
    message = {
        "role": role,
        "name": turn.get("name") if _role(turn) else None,
        "content": parts.joined(gathered.texts),
        "images": [{"url": url} for url in gathered.images],
        "tool_calls": gathered.calls,
        "tool_call_id": turn.get("tool_call_id"),
    }
    is_empty = not (message["content"] or gathered.images or gathered.calls)
    return before if is_empty and (before or not _role(turn)) else [*before, message]
