"""Langfuse's attributes, as its Python SDKs 3 to 5 write them. Its batches are mapped to them."""

from typing import Any

from opengrade_app.traces.conventions import chat, usage
from opengrade_app.traces.conventions.documents import documents
from opengrade_app.traces.conventions.table import Derived, Prefixed, Table, named, through
from opengrade_app.traces.conventions.values import decoded, structured, unquoted
from opengrade_app.traces.payload import Attributes, Payload

TYPE = "langfuse.observation.type"
_INPUT = "langfuse.observation.input"
_OUTPUT = "langfuse.observation.output"
_METADATA = ("langfuse.trace.metadata", "langfuse.observation.metadata")

# `span` is the default, so it says less than any other convention does: see `guesses`.
_OWN_KINDS = "agent chain embedding evaluator event guardrail retriever tool trace"
_KINDS = {"generation": "LLM", **{name: name for name in _OWN_KINDS.split()}}


def with_metadata_decoded(attributes: Attributes, payload: Payload) -> Attributes:
    """From version 5 the Python SDK writes every value as JSON, and before it only some."""
    major = payload["scope"]["version"].partition(".")[0]
    is_python = payload["resource"].get("telemetry.sdk.language", "python") == "python"
    decode = decoded if is_python and major not in ("3", "4") else _value
    return {
        key: decode(value) if key.startswith(_METADATA) else value
        for key, value in attributes.items()
    }


def _value(value: Any) -> Any:
    """Text is written as it is, unless the SDK took a file out of it."""
    held_a_file = isinstance(value, str) and "@@@langfuseMedia:" in value
    return unquoted(value) if held_a_file else structured(value)


def _documents(attributes: Attributes) -> Any:
    return documents(attributes[_OUTPUT]) if attributes.get(TYPE) == "retriever" else None


TABLE: Table = {
    "kind": (named(TYPE, _KINDS),),
    "status": (named("langfuse.observation.level", {"error": "error"}),),
    "status_message": ("langfuse.observation.status_message",),
    "may_be_root": ("langfuse.internal.is_app_root", "langfuse.internal.as_root"),
    "model": ("langfuse.observation.model.name",),
    "usage": (through("langfuse.observation.usage_details", usage.bucket_counts),),
    "cost_usd": (through("langfuse.observation.cost_details", usage.total_cost),),
    "trace_name": ("langfuse.trace.name",),
    "environment": ("langfuse.environment",),
    "version": ("langfuse.version", "langfuse.release"),
    "user_id": ("langfuse.user.id",),
    "session_id": ("langfuse.session.id",),
    "tags": ("langfuse.trace.tags",),
    "metadata": tuple(source for name in _METADATA for source in (name, Prefixed(f"{name}."))),
    "trace_input": (through("langfuse.trace.input", _value),),
    "trace_output": (through("langfuse.trace.output", _value),),
    "input": (through(_INPUT, _value),),
    "output": (through(_OUTPUT, _value),),
    "expected_output": (through("langfuse.experiment.item.expected_output", _value),),
    "input_messages": (through(_INPUT, chat.asked),),
    "output_messages": (through(_OUTPUT, chat.answered),),
    "documents": (Derived(_OUTPUT, _documents),),
    "offered_tools": (through(_INPUT, chat.offered_tools),),
    "parameters": ("langfuse.observation.model.parameters",),
}
