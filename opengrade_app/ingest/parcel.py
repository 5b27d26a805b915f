"""All that one transaction brings to one project, and the steps that store it."""

import uuid
from dataclasses import dataclass, field

from opengrade_app.ingest.concealing import masked_drafts, masked_events
from opengrade_app.ingest.draft import Draft, SpanKey
from opengrade_app.ingest.early_logs import join_logs
from opengrade_app.ingest.holding import HeldProject
from opengrade_app.ingest.langfuse import merging
from opengrade_app.ingest.langfuse.events import Change
from opengrade_app.ingest.logs import Logs
from opengrade_app.ingest.mapping import to_records
from opengrade_app.ingest.statements import Connection
from opengrade_app.ingest.store import write_spans


@dataclass
class Parcel:
    spans: list[Draft] = field(default_factory=list)
    logs: Logs = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)

    @property
    def trace_ids(self) -> set[str]:
        named = {part.trace_id for part in (*self.spans, *self.changes)}
        return named | {trace_id for trace_id, _span_id in self.logs}

    def add(self, other: "Parcel") -> None:
        self.spans += other.spans
        self.changes += other.changes
        for key, records in other.logs.items():
            self.logs.setdefault(key, []).extend(records)


def write_parcel(
    connection: Connection, project_id: uuid.UUID, project: HeldProject, parcel: Parcel
) -> set[SpanKey]:
    """Mask, join, price and store. Returns the spans that their traces had no room for."""
    spans, logs, changes = parcel.spans, parcel.logs, parcel.changes
    if masker := project.masker:
        spans = list(masked_drafts(spans, masker))
        logs = {key: masked_events(records, masker) for key, records in logs.items()}
        changes = [change.masked(masker) for change in changes]
    drafts = join_logs(connection, project_id, [*spans, *merging.to_drafts(changes)], logs)
    return write_spans(connection, project_id, to_records(drafts, project.prices), project.prices)
