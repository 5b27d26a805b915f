"""MLflow's attributes, as mlflow-tracing 3.19 writes them: every value is JSON text."""

from typing import Any

from opengrade_app.traces.conventions import chat, usage
from opengrade_app.traces.conventions.documents import documents
from opengrade_app.traces.conventions.table import Derived, Prefixed, Table, through
from opengrade_app.traces.conventions.values import decoded
from opengrade_app.traces.payload import Attributes

_TYPE = "mlflow.spanType"
_INPUTS = "mlflow.spanInputs"
_OUTPUTS = "mlflow.spanOutputs"
_KINDS = {"CHAT_MODEL": "LLM", "WORKFLOW": "CHAIN", "TASK": "CHAIN", "UNKNOWN": None}


def _kind(value: Any) -> str | None:
    """An application can make up types of its own."""
    name = str(decoded(value))
    return _KINDS.get(name, name)


def _documents(attributes: Attributes) -> Any:
    is_retriever = decoded(attributes.get(_TYPE)) in ("RETRIEVER", "RERANKER")
    return documents(attributes[_OUTPUTS]) if is_retriever else None


TABLE: Table = {
    "kind": (through(_TYPE, _kind),),
    "model": (through("mlflow.llm.model", decoded),),
    "provider": (through("mlflow.llm.provider", decoded),),
    "usage": (through("mlflow.chat.tokenUsage", usage.inclusive_counts),),
    "cost_usd": (through("mlflow.llm.cost", usage.total_cost),),
    "metadata": (Prefixed("mlflow.traceTag."),),
    "input": (through(_INPUTS, decoded),),
    "output": (through(_OUTPUTS, decoded),),
    "input_messages": (through(_INPUTS, chat.asked),),
    "output_messages": (through(_OUTPUTS, chat.answered),),
    "documents": (Derived(_OUTPUTS, _documents),),
    "offered_tools": ("mlflow.chat.tools",),
}
