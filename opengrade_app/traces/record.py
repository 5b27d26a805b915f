"""The span record, which every wire format and attribute convention is mapped to."""

import re
import uuid
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from opengrade_app.traces.conventions.recorded import readable_attributes
from opengrade_app.traces.payload import Attributes, unpack

_HEX_ID = re.compile(r"[0-9a-fA-F]{16}|[0-9a-fA-F]{32}")

# The ranks of a span's input or output: it has none, it has its own, or it states its trace's.
SILENT, OWN, FOR_TRACE = 0, 1, 2
# The kind of the root that stands for a trace sent as a record of its own, as Langfuse's are.
WHOLE_TRACE = "TRACE"


@dataclass(slots=True)
class SpanRecord:
    """A row of `spans`. The fields from `trace_name` on are what it says about its trace."""

    trace_id: str
    span_id: str
    parent_span_id: str | None
    name: str
    status: str
    status_message: str | None
    start_time: datetime
    end_time: datetime | None
    input_rank: int
    output_rank: int
    kind: str = "UNKNOWN"
    # Its client says that it is the root, should its parent never come.
    may_be_root: bool = False
    model: str | None = None
    provider: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    cost_usd: float | None = None
    cost_is_estimate: bool = False
    trace_name: str | None = None
    environment: str | None = None
    version: str | None = None
    user_id: str | None = None
    session_id: str | None = None
    tags: list[str] | None = None
    metadata: dict[str, Any] | None = None
    experiment_id: uuid.UUID | None = None
    dataset_item_id: uuid.UUID | None = None
    repeat: int | None = None
    # Empty when only the columns above were read.
    payload: bytes = b""
    # The payload's attributes, kept at hand by whoever has just packed them. Never stored.
    unpacked: Attributes | None = None

    def attributes(self) -> Attributes:
        if self.unpacked is None:
            self.unpacked = readable_attributes(unpack(self.payload))
        return self.unpacked


# In the order of the record's fields, so that a row read with either can be passed straight to it.
COLUMNS = tuple(field.name for field in fields(SpanRecord) if field.name != "unpacked")
LIGHT_COLUMNS = COLUMNS[:-1]


def canonical_id(text: str) -> str:
    """OpenTelemetry's hex ids are stored in lower case. Any other id is kept as it is."""
    return text.lower() if _HEX_ID.fullmatch(text) else text
