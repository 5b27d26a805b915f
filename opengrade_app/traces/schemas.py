import uuid
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from opengrade_app import jsontext, limits
from opengrade_app.errors import Invalid
from opengrade_app.schemas import Input, Moment, View
from opengrade_app.traces.conventions import values


def _number(value: Any) -> float | None:
    number = values.decoded(value)
    return number if type(number) in (int, float) and abs(number) < 1e300 else None


def _lower(value: Any) -> Any:
    return (value.lower() or None) if isinstance(value, str) else value


# Attributes can hold anything, and a span must open whatever they hold.
_Text = Annotated[str, BeforeValidator(jsontext.as_text)]
_ShortText = Annotated[str | None, BeforeValidator(values.short_text)]
# Cut as it was when stored, so a long value still finds its traces. An empty one filters nothing.
FilterValue = _ShortText
_Bound = Annotated[Moment | None, BeforeValidator(lambda value: None if value == "" else value)]
_KeyAndValue = Annotated[str, StringConstraints(pattern="^[^:]+:")]


class Period(Input):
    """Traces that started at `since` or later, and before `until`. No zone means UTC."""

    since: _Bound = None
    until: _Bound = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise Invalid("`since` must be earlier than `until`.")
        return self


class TraceFilter(Period):
    """Every condition that is given must hold."""

    environment: FilterValue = None
    version: FilterValue = None
    user_id: FilterValue = None
    session_id: FilterValue = None
    name: FilterValue = None
    status: Annotated[Literal["ok", "error"] | None, BeforeValidator(_lower)] = None
    tag: list[str] = Field(default=[], max_length=limits.FILTER_VALUES)
    metadata: list[_KeyAndValue] = Field(
        default=[], max_length=limits.FILTER_VALUES, description="key:value"
    )
    search: str | None = Field(
        default=None,
        max_length=limits.SEARCH_CHARACTERS,
        description="Words or their beginnings, in any case; or a whole trace id",
    )
    experiment_id: uuid.UUID | None = None
    production_only: bool = Field(
        default=False, description="Leave out experiments' traces, as monitoring does"
    )


class TraceListing(TraceFilter):
    limit: int = Field(default=50, ge=1, le=limits.PAGE_ROWS)
    cursor: str | None = Field(default=None, description="The previous page's `next_cursor`")


class FacetListing(Period):
    limit: int = Field(default=50, ge=1, le=limits.PAGE_ROWS)


class Usage(View):
    """Null is unknown, which is not the same as zero."""

    prompt_tokens: int | None
    completion_tokens: int | None
    total_tokens: int | None
    cost_usd: float | None


class _Trace(Usage):
    trace_id: str
    name: str
    status: Literal["ok", "error"] = Field(description="`error` if any span failed")
    start_time: datetime
    end_time: datetime | None
    duration_ms: float | None
    n_spans: int
    n_unpriced: int = Field(description="Model calls whose cost is missing from `cost_usd`")
    environment: str | None
    version: str | None
    user_id: str | None
    session_id: str | None
    tags: list[str]
    experiment_id: uuid.UUID | None
    dataset_item_id: uuid.UUID | None
    repeat: int | None
    updated_at: datetime


class TraceSummary(_Trace):
    input: str | None = Field(description="A short preview")
    output: str | None = Field(description="A short preview")


class TracePage(View):
    items: list[TraceSummary]
    next_cursor: str | None


class SpanSummary(Usage):
    """What is known of a span without reading its content or the rest of its trace."""

    span_id: str
    name: str
    kind: str
    status: Literal["unset", "ok", "error"]
    status_message: str | None
    start_time: datetime
    end_time: datetime | None
    duration_ms: float | None
    model: str | None
    provider: str | None
    cost_is_estimate: bool = Field(description="The cost comes from prices, not from the span")


class SpanOutline(SpanSummary):
    """A row of the waterfall."""

    parent_span_id: str | None
    depth: int = Field(description="0 for a root, and for a span whose parent has not arrived")


class ToolCallView(View):
    id: _ShortText = None
    name: _Text
    arguments: Any = None


class ImageView(View):
    url: _Text = Field(description="An address or a data URI, as it was sent")


class MessageView(View):
    role: _Text
    name: _ShortText = None
    content: _Text
    images: list[ImageView] = Field(default=[])
    tool_calls: list[ToolCallView] = Field(default=[])
    tool_call_id: _ShortText = None


class DocumentView(View):
    id: _ShortText = None
    text: _Text
    score: Annotated[float | None, BeforeValidator(_number)] = None
    metadata: Annotated[dict[str, Any] | None, BeforeValidator(values.mapping)] = None


class EventView(View):
    name: str
    time: datetime | None
    attributes: dict[str, Any]


class LinkView(View):
    trace_id: str | None
    span_id: str | None
    attributes: dict[str, Any]


class SpanContent(View):
    """What a span carried, and what its attributes mean."""

    input: Any = None
    output: Any = None
    trace_input: Any = Field(default=None, description="What the span states for its whole trace")
    trace_output: Any = None
    expected_output: Any = None
    input_messages: list[MessageView] = Field(default=[])
    output_messages: list[MessageView] = Field(default=[])
    documents: list[DocumentView] = Field(default=[])
    tool_name: str | None = None
    offered_tools: list[Any] = Field(default=[])
    parameters: dict[str, Any] | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    attributes: dict[str, Any]
    events: list[EventView]
    links: list[LinkView]
    resource: dict[str, Any]
    scope: dict[str, Any]
    otel_kind: int = Field(description="OpenTelemetry's SpanKind: 1 internal, 2 server, 3 client")
    clipped: bool = Field(default=False, description="Some text was cut short, as asked")


class SpanView(SpanContent, SpanOutline):
    pass


class TraceOutline(TraceSummary):
    """A trace without its spans' content. Each span comes before its children."""

    metadata: dict[str, Any]
    input_span_id: str | None = Field(description="The span that holds the whole input")
    output_span_id: str | None
    spans: list[SpanOutline]


class TraceDetail(_Trace):
    """A whole trace. Each span comes before its children."""

    input: Any
    output: Any
    metadata: dict[str, Any]
    spans: list[SpanView]


class Facet(View):
    value: str
    n_traces: int


class TraceFacets(View):
    """The most frequent values first."""

    names: list[Facet]
    tags: list[Facet]
    metadata_keys: list[Facet]
    users: list[Facet]
    sessions: list[Facet]
