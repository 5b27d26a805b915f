"""OpenTelemetry's GenAI conventions, as of semantic conventions 0.67, and any-agent's variant."""

from typing import Any

from opengrade_app.traces.conventions import chat
from opengrade_app.traces.conventions.documents import documents
from opengrade_app.traces.conventions.table import Derived, Prefixed, Table, named, through
from opengrade_app.traces.conventions.values import decoded, structured, unquoted
from opengrade_app.traces.payload import Attributes

INPUT_MESSAGES = "gen_ai.input.messages"
OUTPUT_MESSAGES = "gen_ai.output.messages"

_OPERATION = "gen_ai.operation.name"
_KINDS = {
    operation: kind
    for kind, operations in {
        "LLM": "chat text_completion generate_content call_llm",
        "EMBEDDING": "embeddings",
        "RETRIEVER": "retrieval",
        "RERANKER": "rerank",
        "TOOL": "execute_tool",
        "AGENT": "invoke_agent create_agent",
        "CHAIN": "invoke_workflow agent_step chain",
    }.items()
    for operation in operations.split()
}


def instructed(attributes: Attributes, messages: Any) -> Any:
    instructions = structured(attributes.get("gen_ai.system_instructions"))
    return chat.with_instructions(instructions, messages)


def _asked(attribute: str) -> Derived:
    return Derived(attribute, lambda found: instructed(found, chat.asked(found[attribute])))


def _any_agent_reply(attributes: Attributes) -> Any:
    if attributes.get(_OPERATION) != "call_llm":
        return None
    reply = attributes["gen_ai.output"]
    calls = decoded(reply)
    is_calls = isinstance(calls, list) and chat.conversation(calls, "assistant")
    message = {"tool_calls": calls} if is_calls else {"content": reply}
    return chat.conversation({"role": "assistant", **message}, "assistant")


TABLE: Table = {
    "kind": (named(_OPERATION, _KINDS),),
    "model": ("gen_ai.response.model", "gen_ai.request.model"),
    "provider": ("gen_ai.provider.name", "gen_ai.system"),
    "address": ("server.address",),
    "prompt_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
    "completion_tokens": ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
    "total_tokens": ("gen_ai.usage.total_tokens",),
    "cache_read_tokens": ("gen_ai.usage.cache_read.input_tokens",),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
    ),
    "reasoning_tokens": ("gen_ai.usage.reasoning.output_tokens",),
    "cost_usd": ("gen_ai.usage.cost",),
    "prompt_cost": ("gen_ai.usage.input_cost",),
    "completion_cost": ("gen_ai.usage.output_cost",),
    "session_id": ("gen_ai.conversation.id",),
    # Messages are here too, for when a length limit has cut their JSON short.
    "input": (
        through("gen_ai.tool.call.arguments", structured),
        through("gen_ai.tool.args", structured),
        "gen_ai.retrieval.query.text",
        through(INPUT_MESSAGES, structured),
        through("gen_ai.prompt", structured),
    ),
    "output": (
        through("gen_ai.tool.call.result", unquoted),
        through("gen_ai.output", unquoted),
        through(OUTPUT_MESSAGES, structured),
        through("gen_ai.completion", structured),
    ),
    "input_messages": (_asked(INPUT_MESSAGES), _asked("gen_ai.prompt")),
    "output_messages": (
        through(OUTPUT_MESSAGES, chat.answered),
        through("gen_ai.completion", chat.answered),
        Derived("gen_ai.output", _any_agent_reply),
    ),
    "documents": (through("gen_ai.retrieval.documents", documents),),
    "tool_name": ("gen_ai.tool.name",),
    "offered_tools": ("gen_ai.tool.definitions",),
    "parameters": (Prefixed("gen_ai.request."),),
}
