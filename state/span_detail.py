"""One span, as the panel beside the waterfall shows it."""

from dataclasses import dataclass, field, replace
from typing import Any

from opengrade_app import jsontext
from opengrade_app.traces.schemas import EventView, SpanContent, SpanSummary, Usage
from state import figures
from state.address import Address
from state.content import Document, Message, Reader, Text
from state.parts import Choice, Fact, known_facts
from state.waterfall import kind_label


@dataclass(frozen=True, kw_only=True)
class Block:
    """A titled part of the panel. It holds messages, documents or a text."""

    title: str
    time: str = ""
    is_folded: bool = False
    text: Text = field(default_factory=Text)
    messages: list[Message] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class SpanDetail:
    id: str = ""
    name: str = ""
    kind: str = ""
    error: str = ""
    facts: list[Fact] = field(default_factory=list)
    tabs: list[Choice] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


def span_detail(address: Address, span: SpanSummary, content: SpanContent) -> SpanDetail:
    says_something = any(
        part not in (None, "", [])
        for part in (
            content.input,
            content.output,
            content.trace_input,
            content.trace_output,
            content.input_messages,
            content.output_messages,
            content.documents,
        )
    )
    tabs = {"content": ("Content", _content, "")} if says_something else {}
    tabs["attributes"] = ("Attributes", _attributes, figures.count(len(content.attributes)))
    if content.events:
        tabs["events"] = ("Events", _events, figures.count(len(content.events)))
    current = address.choice("tab", *tabs)
    blocks = tabs[current][1](Reader(address), content)
    return SpanDetail(
        id=span.span_id,
        name=span.name or "Unnamed",
        kind=kind_label(span),
        error=_error(span, content) if span.status == "error" else "",
        facts=known_facts(
            {
                "Duration": figures.duration(span.duration_ms),
                "Model": span.model,
                "Tool": content.tool_name,
                "Tokens": tokens(span),
                "Cached": content.cache_read_tokens and figures.count(content.cache_read_tokens),
                "Cost": figures.cost(
                    span.cost_usd, bool(span.model and span.total_tokens and span.cost_usd is None)
                ),
                "Span": span.span_id,
            }
        ),
        tabs=[
            Choice(
                label=label,
                count=count,
                href=address.changed({"tab": tab}),
                is_current=tab == current,
            )
            for tab, (label, _, count) in tabs.items()
        ],
        blocks=[
            b for b in blocks if b.text.body or b.messages or b.documents or current == "events"
        ],
    )


def tokens(usage: Usage) -> str:
    total = figures.count(usage.total_tokens)
    if usage.prompt_tokens is None or usage.completion_tokens is None:
        return total
    return f"{total} ({usage.prompt_tokens:,} in, {usage.completion_tokens:,} out)"


def _error(span: SpanSummary, content: SpanContent) -> str:
    raised = (event.attributes.get("exception.message") for event in content.events)
    reason = jsontext.as_text(span.status_message or next(filter(None, raised), None))
    return reason[:2000] or "This span failed and gave no reason."


def _content(read: Reader, content: SpanContent) -> list[Block]:
    def side(title: str, messages: list[Any], value: Any) -> Block:
        if messages:
            return Block(title=title, messages=list(map(read.message, messages)))
        return Block(title=title, text=read.text(value))

    found = list(map(read.document, content.documents))
    output = side("Output", content.output_messages, content.output)
    return [
        Block(title="Input of the trace", text=read.text(content.trace_input)),
        Block(title="Output of the trace", text=read.text(content.trace_output)),
        side("Input", content.input_messages, content.input),
        Block(title=figures.counted(len(found), "document"), documents=found),
        # A retriever's output is its documents over again.
        replace(output, is_folded=bool(found) and output.text.is_json),
        Block(title="Expected output", text=read.text(content.expected_output)),
        Block(title="Tools offered", text=read.text(content.offered_tools or None), is_folded=True),
        Block(title="Parameters", text=read.text(content.parameters or None), is_folded=True),
    ]


def _attributes(read: Reader, content: SpanContent) -> list[Block]:
    scope = {name: value for name, value in content.scope.items() if value}
    links = [link.model_dump() for link in content.links]
    return [
        Block(title="Attributes", text=read.text(content.attributes)),
        Block(title="Links", text=read.text(links or None)),
        Block(title="Resource", text=read.text(content.resource or None)),
        Block(title="Instrumentation", text=read.text(scope or None)),
    ]


def _events(read: Reader, content: SpanContent) -> list[Block]:
    def blocks(event: EventView) -> list[Block]:
        attributes = dict(event.attributes)
        # As a JSON string, a stack trace would be one line of escapes.
        stack = attributes.pop("exception.stacktrace", None)
        time = event.time.isoformat() if event.time else ""
        named = Block(title=event.name, time=time, text=read.text(attributes or None))
        return [named, Block(title="Stack trace", text=read.text(stack))] if stack else [named]

    return [block for event in content.events for block in blocks(event)]
