"""What Pydantic AI (data formats 1 to 6) and Logfire add to the GenAI conventions."""

from typing import Any

from opengrade_app.traces.conventions import chat, genai, genai_events, values
from opengrade_app.traces.conventions.table import Derived, Prefixed, Table, through
from opengrade_app.traces.conventions.values import decoded, structured
from opengrade_app.traces.payload import Attributes

_ALL_MESSAGES = "pydantic_ai.all_messages"
# Format 1 lists a call's events in an attribute whose name is too common to go by.
_ON_EVERY_CALL = "model_request_parameters"


def _request(attributes: Attributes) -> Any:
    """An agent's span has the whole run. Its input ends with the run's first user message."""
    turns = values.members(attributes[_ALL_MESSAGES]) or []
    start = values.count(attributes.get("pydantic_ai.new_message_index")) or 0
    earlier = chat.conversation(turns[:start], "user") or []
    new = _until_question(chat.conversation(turns[start:], "user"))
    return genai.instructed(attributes, earlier + new or None)


def _until_question(messages: list[Any] | None) -> list[Any]:
    roles = [message["role"] for message in messages or ()]
    return messages[: roles.index("user") + 1] if messages and "user" in roles else []


def _events(listed: Any, side: str) -> Any:
    events = [event for event in values.members(listed) or () if isinstance(event, dict)]
    lifted = genai_events.lifted((event.get("event.name"), event) for event in events)
    return chat.conversation(lifted.get(side), "user")


def _call_events(side: str) -> Derived:
    return Derived(_ON_EVERY_CALL, lambda attributes: _events(attributes.get("events"), side))


def _run_events(listed: Any) -> Any:
    return _until_question(_events(listed, genai.INPUT_MESSAGES)) or None


TABLE: Table = {
    "model": (Derived("agent_name", lambda attributes: attributes.get("model_name")),),
    "prompt_tokens": ("gen_ai.aggregated_usage.input_tokens",),
    "completion_tokens": ("gen_ai.aggregated_usage.output_tokens",),
    "cache_read_tokens": (
        "gen_ai.usage.details.cache_read_tokens",
        "gen_ai.usage.details.cached_tokens",
        "gen_ai.aggregated_usage.cache_read.input_tokens",
    ),
    "cache_write_tokens": ("gen_ai.usage.details.cache_write_tokens",),
    "reasoning_tokens": (
        "gen_ai.usage.details.reasoning_tokens",
        "gen_ai.usage.details.thoughts_tokens",
    ),
    "cost_usd": ("operation.cost",),
    "tags": ("logfire.tags",),
    "metadata": (Prefixed("pydantic_ai.run.metadata."),),
    "input": (through("tool_arguments", structured), through("request_data", decoded)),
    "output": tuple(
        through(key, structured) for key in ("final_result", "tool_response", "response_data")
    ),
    "input_messages": (
        Derived(_ALL_MESSAGES, _request),
        through("all_messages_events", _run_events),
        _call_events(genai.INPUT_MESSAGES),
        through("request_data", chat.asked),
    ),
    "output_messages": (
        _call_events(genai.OUTPUT_MESSAGES),
        through("response_data", chat.answered),
    ),
}
