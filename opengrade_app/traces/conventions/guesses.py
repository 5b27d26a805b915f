"""A span's kind where no convention states it. A model comes late: agents name one too."""

from opengrade_app.traces.conventions import langfuse
from opengrade_app.traces.conventions.table import Table, through

_SIGNS = {
    "TOOL": ("gen_ai.tool.name", "tool.name"),
    "AGENT": ("pydantic_ai.all_messages", "all_messages_events", "agent_name"),
    "LLM": (
        "gen_ai.request.model",
        "gen_ai.response.model",
        "llm.model_name",
        "langfuse.observation.model.name",
    ),
    "CHAIN": (langfuse.TYPE,),
}

TABLE: Table = {
    "kind": tuple(
        through(attribute, lambda _, kind=kind: kind)
        for kind, attributes in _SIGNS.items()
        for attribute in attributes
    )
}
