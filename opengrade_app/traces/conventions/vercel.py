"""The Vercel AI SDK's attributes up to version 6. Version 7 follows the GenAI conventions."""

from typing import Any

from opengrade_app.traces.conventions import chat, values
from opengrade_app.traces.conventions.documents import documents
from opengrade_app.traces.conventions.table import Derived, Prefixed, Table, through
from opengrade_app.traces.conventions.values import decoded, first
from opengrade_app.traces.payload import Attributes

_CONTEXTS = ("ai.telemetry.metadata.", "ai.settings.context.")
_REPLY = ("ai.response.text", "ai.response.object", "ai.response.toolCalls")
_KINDS = {
    "doGenerate": "LLM",
    "doStream": "LLM",
    "doEmbed": "EMBEDDING",
    "doRerank": "RERANKER",
    "toolCall": "TOOL",
}


def _kind(operation: Any) -> str:
    """Any other operation wraps these, and repeats their usage."""
    return _KINDS.get(str(operation).rpartition(".")[2], "CHAIN")


def _reply(attributes: Attributes) -> Any:
    said = [
        {"type": "reasoning", "text": attributes.get("ai.response.reasoning")},
        {"type": "text", "text": first(attributes, "ai.response.text", "ai.response.object")},
    ]
    calls = values.members(attributes.get("ai.response.toolCalls"))
    return chat.conversation({"role": "assistant", "content": said, "tool_calls": calls}, "")


def _ranked(attributes: Attributes) -> Any:
    found = documents(values.members(attributes["ai.documents"])) or []
    ranking = [
        {**found[index], "score": place.get("relevanceScore")}
        for place in values.members(attributes.get("ai.ranking")) or ()
        if isinstance(place, dict) and (index := values.count(place.get("index"))) is not None
        if index < len(found)
    ]
    return ranking[: len(found)] or found


def _in_context(key: str) -> tuple[str, ...]:
    return tuple(prefix + key for prefix in _CONTEXTS)


TABLE: Table = {
    "kind": (through("ai.operationId", _kind),),
    "model": ("ai.response.model", "ai.model.id"),
    # Such as `openai.chat`: the provider, then which of its interfaces.
    "provider": (through("ai.model.provider", lambda name: str(name).partition(".")[0]),),
    "prompt_tokens": ("ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"),
    "completion_tokens": ("ai.usage.outputTokens", "ai.usage.completionTokens"),
    "total_tokens": ("ai.usage.totalTokens",),
    "cache_read_tokens": (
        "ai.usage.inputTokenDetails.cacheReadTokens",
        "ai.usage.cachedInputTokens",
    ),
    "cache_write_tokens": ("ai.usage.inputTokenDetails.cacheWriteTokens",),
    "reasoning_tokens": (
        "ai.usage.outputTokenDetails.reasoningTokens",
        "ai.usage.reasoningTokens",
    ),
    "user_id": _in_context("userId"),
    "session_id": _in_context("sessionId"),
    "tags": _in_context("tags"),
    "metadata": (
        *map(Prefixed, _CONTEXTS),
        through("ai.telemetry.functionId", lambda name: {"functionId": name}),
    ),
    "input": (
        *(through(key, decoded) for key in ("ai.prompt", "ai.prompt.messages", "ai.value")),
        through("ai.values", values.members),
        through("ai.toolCall.args", decoded),
    ),
    "output": (
        through("ai.response.text", lambda text: text or None),
        *(through(key, decoded) for key in ("ai.response.object", "ai.toolCall.result")),
    ),
    "input_messages": (through("ai.prompt.messages", chat.asked), through("ai.prompt", chat.asked)),
    "output_messages": tuple(Derived(key, _reply) for key in _REPLY),
    "documents": (Derived("ai.documents", _ranked),),
    "tool_name": ("ai.toolCall.name",),
    "offered_tools": ("ai.prompt.tools",),
}
