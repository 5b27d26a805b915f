"""Puts a trace's spans in reading order, whatever their parent ids say."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from opengrade_app.traces.record import SpanRecord


class Node(NamedTuple):
    span: SpanRecord
    depth: int
    # The parent's position in the same list, or None at the top level.
    parent: int | None

    @property
    def is_root(self) -> bool:
        return self.parent is None and (self.span.parent_span_id is None or self.span.may_be_root)


def arrange(spans: Iterable[SpanRecord]) -> list[Node]:
    """Every span once, each before its children, and siblings by start time.

    True roots come first. A span whose parent is absent stands at the top level after them, and
    so does one member of each cycle.
    """
    unplaced = {span.span_id: span for span in sorted(spans, key=_START_ORDER)}
    children: dict[str | None, list[SpanRecord]] = {}
    orphans = []
    for span in unplaced.values():
        if span.parent_span_id is None or span.parent_span_id in unplaced:
            children.setdefault(span.parent_span_id, []).append(span)
        elif span.may_be_root:
            children.setdefault(None, []).append(span)
        else:
            orphans.append(span)
    nodes: list[Node] = []

    def place(tops: list[SpanRecord]) -> None:
        pending = [Node(top, 0, None) for top in reversed(tops)]
        while pending:
            node = pending.pop()
            if unplaced.pop(node.span.span_id, None):
                for child in reversed(children.get(node.span.span_id, ())):
                    pending.append(Node(child, node.depth + 1, len(nodes)))
                nodes.append(node)

    place(children.get(None, []) + orphans)
    for span in list(unplaced.values()):
        if span.span_id in unplaced:
            place([_in_cycle_above(span, unplaced)])
    return nodes


_START_ORDER = attrgetter("start_time", "span_id")


def _in_cycle_above(span: SpanRecord, spans: dict[str, SpanRecord]) -> SpanRecord:
    seen = set()
    while span.span_id not in seen:
        seen.add(span.span_id)
        span = spans[str(span.parent_span_id)]
    return span
