"""OpenInference, as the package openinference-semantic-conventions 0.1.48 defines it."""

from typing import Any

from opengrade_app import jsontext
from opengrade_app.traces.conventions.table import Derived, Table, flattened_list, numbered
from opengrade_app.traces.conventions.values import decoded
from opengrade_app.traces.payload import Attributes


def _message(message: Attributes) -> dict[str, Any]:
    parts = numbered(message, "message.contents")
    texts = [message.get("message.content"), *(part.get("message_content.text") for part in parts)]
    images = (part.get("message_content.image.image.url") for part in parts)
    calls = [_tool_call(call) for call in numbered(message, "message.tool_calls")]
    if "message.function_call_name" in message:
        calls.append(
            {
                "name": message["message.function_call_name"],
                "arguments": decoded(message.get("message.function_call_arguments_json")),
            }
        )
    return {
        "role": message.get("message.role"),
        "name": message.get("message.name"),
        "content": "\n\n".join(filter(None, map(jsontext.as_text, texts))),
        "images": [{"url": url} for url in images if url],
        "tool_calls": calls,
        "tool_call_id": message.get("message.tool_call_id"),
    }


def _tool_call(call: Attributes) -> dict[str, Any]:
    return {
        "id": call.get("tool_call.id"),
        "name": call.get("tool_call.function.name"),
        "arguments": decoded(call.get("tool_call.function.arguments")),
    }


def _document(document: Attributes) -> dict[str, Any]:
    return {
        "id": document.get("document.id"),
        "text": document.get("document.content"),
        "score": document.get("document.score"),
        "metadata": document.get("document.metadata"),
    }


def _messages(prefix: str) -> tuple[Derived, ...]:
    return flattened_list(prefix, ("message.role", "message.content"), _message)


def _documents(prefix: str) -> tuple[Derived, ...]:
    return flattened_list(prefix, ("document.content", "document.id"), _document)


TABLE: Table = {
    "kind": ("openinference.span.kind",),
    "model": (
        "llm.model_name",
        "llm.response.model_name",
        "llm.request.model_name",
        "embedding.model_name",
        "reranker.model_name",
        "decision.model_name",
    ),
    "provider": ("llm.provider", "llm.system"),
    "prompt_tokens": ("llm.token_count.prompt", "decision.token_count.input"),
    "completion_tokens": ("llm.token_count.completion", "decision.token_count.output"),
    "total_tokens": ("llm.token_count.total",),
    "cost_usd": ("llm.cost.total",),
    "prompt_cost": ("llm.cost.prompt",),
    "completion_cost": ("llm.cost.completion",),
    "tags": ("tag.tags",),
    "metadata": ("metadata",),
    "input": ("input.value", "reranker.query"),
    "output": ("output.value",),
    "input_messages": _messages("llm.input_messages"),
    "output_messages": _messages("llm.output_messages"),
    "documents": (*_documents("retrieval.documents"), *_documents("reranker.output_documents")),
    "tool_name": ("tool.name",),
    "offered_tools": flattened_list(
        "llm.tools", ("tool.json_schema",), lambda tool: decoded(tool.get("tool.json_schema"))
    ),
    "parameters": ("llm.invocation_parameters",),
    "cache_read_tokens": ("llm.token_count.prompt_details.cache_read",),
    "cache_write_tokens": ("llm.token_count.prompt_details.cache_write",),
    "reasoning_tokens": ("llm.token_count.completion_details.reasoning",),
}
