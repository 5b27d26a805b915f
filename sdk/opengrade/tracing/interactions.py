"""Questions and answers to be scored live. They are queued, and sent in the background."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from opengrade.quiet import never_raises
from opengrade.tracing.destinations import production
from opengrade.tracing.spans import current_span
from opengrade.values import to_json


@never_raises
def log_interaction(
    question: str,
    answer: str,
    *,
    documents: Iterable[Any] | None = None,
    metadata: Mapping[str, Any] | None = None,
    external_id: str | int | None = None,
) -> None:
    """`documents` are texts or `{id, text}`. Inside a trace, that trace's scores are joined."""
    if (destination := production()) is None:
        return
    trace_id = current_span().trace_id
    interaction = {
        "question": question,
        "answer": answer,
        "documents": [documents] if isinstance(documents, str) else documents and [*documents],
        "metadata": ({"source_trace_id": trace_id} if trace_id else {}) | dict(metadata or {}),
        # Fixed here, so that one which is sent twice is stored once.
        "external_id": uuid.uuid4().hex if external_id is None else str(external_id),
    }
    destination.add_interaction(to_json(interaction))
