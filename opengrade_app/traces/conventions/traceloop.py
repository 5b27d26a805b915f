"""OpenLLMetry's attributes, beyond the GenAI conventions that its newer versions follow."""

from typing import Any

from opengrade_app.traces.conventions import chat, parts
from opengrade_app.traces.conventions.table import (
    Derived,
    Prefixed,
    Table,
    flattened_list,
    named,
    numbered,
    through,
)
from opengrade_app.traces.conventions.values import decoded, first
from opengrade_app.traces.payload import Attributes

_PROPERTIES = "traceloop.association.properties."
_SPAN_KINDS = {"workflow": "CHAIN", "task": "CHAIN", "agent": "AGENT", "tool": "TOOL"}
_REQUESTS = {"chat": "LLM", "completion": "LLM", "embedding": "EMBEDDING", "rerank": "RERANKER"}


def _messages(prefix: str, role: str) -> tuple[Derived, ...]:
    def read(attributes: Attributes) -> Any:
        turns = [_turn(turn, role) for turn in numbered(attributes, prefix)]
        return chat.conversation(turns, role)

    return tuple(Derived(f"{prefix}.0.{key}", read) for key in ("role", "content"))


def _turn(turn: Attributes, role: str) -> dict[str, Any]:
    return {
        **turn,
        "role": turn.get("role") or role,
        "content": parts.unpacked(first(turn, "content", "refusal")),
        "tool_calls": numbered(turn, "tool_calls"),
    }


def _tool(tool: Attributes) -> dict[str, Any]:
    return {**tool, "parameters": decoded(tool.get("parameters"))}


def _tool_name(attributes: Attributes) -> Any:
    is_tool = attributes.get("traceloop.span.kind") == "tool"
    return attributes["traceloop.entity.name"] if is_tool else None


TABLE: Table = {
    "kind": (named("traceloop.span.kind", _SPAN_KINDS), named("llm.request.type", _REQUESTS)),
    "address": ("gen_ai.openai.api_base",),
    "total_tokens": ("llm.usage.total_tokens",),
    "cache_read_tokens": ("gen_ai.usage.cache_read_input_tokens",),
    "cache_write_tokens": ("gen_ai.usage.cache_creation_input_tokens",),
    "reasoning_tokens": ("gen_ai.usage.reasoning_tokens", "llm.usage.reasoning_tokens"),
    "user_id": (f"{_PROPERTIES}user_id", "llm.user", "gen_ai.user"),
    "session_id": (f"{_PROPERTIES}session_id",),
    "metadata": (Prefixed(_PROPERTIES),),
    "input": (through("traceloop.entity.input", decoded), through("gen_ai.task.input", decoded)),
    "output": (through("traceloop.entity.output", decoded), through("gen_ai.task.output", decoded)),
    "input_messages": _messages("gen_ai.prompt", "user"),
    "output_messages": _messages("gen_ai.completion", "assistant"),
    "tool_name": (Derived("traceloop.entity.name", _tool_name),),
    "offered_tools": flattened_list("llm.request.functions", ("name",), _tool),
}
