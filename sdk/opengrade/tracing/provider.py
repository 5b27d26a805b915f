"""Starts OpenTelemetry spans, and collects every span that starts inside one of them.

The global TracerProvider is never set. Where the application has set one, spans start there, so
that its own traces stay whole; of its other spans, only those inside ours are collected.
"""

import functools
import itertools
import threading
import traceback
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from opentelemetry import context, trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON, Decision, Sampler, StaticSampler

from opengrade import __version__
from opengrade.quiet import never_raises
from opengrade.tracing.destinations import Destination, ambient
from opengrade.values import describe_error, sendable

if TYPE_CHECKING:
    from contextvars import Token

    from opengrade.tracing.spans import Span as OurSpan

_OUR_SPAN = context.create_key("opengrade")
# Each message of a conversation takes several attributes, and the default limit is 128.
_ATTRIBUTES = 10_000
_ATTRIBUTES_ON_A_SPAN = 100


@dataclass(slots=True)
class _Route:
    destination: Destination
    # Its parent is one of the application's spans, and is not collected.
    is_orphan: bool
    more_attributes: dict[str, Any] | None = None


_lock = threading.RLock()
_joined: dict[TracerProvider, trace.Tracer] = {}
# The spans under way, by id.
_open: dict[int, _Route] = {}

current_context = context.get_current
attach = context.attach


class _Collector(SpanProcessor):
    def __init__(self, *, takes_strays: bool) -> None:
        self._takes_strays = takes_strays

    @never_raises
    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        ours = enclosing_span(parent_context)
        destination = ours.destination if ours else self._takes_strays and ambient()
        if not destination:
            return
        if destination.attributes:
            span.set_attributes(destination.attributes)
        parent = span.parent
        is_parent_lost = bool(parent and not parent.is_remote and parent.span_id not in _open)
        is_orphan = is_parent_lost and ours is not None and ours.is_starting_a_trace
        _open[span.get_span_context().span_id] = _Route(destination, is_orphan)

    @never_raises
    def on_end(self, span: ReadableSpan) -> None:
        if span.context and (route := _open.pop(span.context.span_id, None)):
            is_amended = route.is_orphan or route.more_attributes
            route.destination.add_span(_amended(span, route) if is_amended else span)


def enclosing_span(within: Context | None = None) -> "OurSpan | None":
    return context.get_value(_OUR_SPAN, within)  # pyright: ignore[reportReturnType]


def start(ours: "OurSpan", name: str, *, as_new_trace: bool) -> tuple[trace.Span, Context]:
    """The started span, and the context in which it is the current one."""
    within = context.set_value(_OUR_SPAN, ours)
    theirs = _applications_tracer()
    if as_new_trace:
        within = trace.set_span_in_context(trace.INVALID_SPAN, within)
    span = (_own_tracer() if as_new_trace or theirs is None else theirs).start_span(name, within)
    if not span.is_recording():
        # The application's sampler decides what its own backend gets, not what OpenGrade gets.
        span = _unsampled_tracer().start_span(name, within)
    return span, trace.set_span_in_context(span, within)


def end(span: trace.Span, attributes: dict[str, Any]) -> None:
    """What a provider's limit on attributes would drop goes round the span, to OpenGrade alone."""
    span.set_attributes(dict(itertools.islice(attributes.items(), _ATTRIBUTES_ON_A_SPAN)))
    route = _open.get(span.get_span_context().span_id)
    if route and len(attributes) > _ATTRIBUTES_ON_A_SPAN:
        route.more_attributes = attributes
    span.end()


def leave(token: "Token[Context]", inside: Context) -> None:
    """Undo `attach`, also for a generator that was resumed or closed from another thread."""
    try:
        token.var.reset(token)
    except ValueError:
        if context.get_current() is inside:
            context.attach(token.old_value if isinstance(token.old_value, Context) else Context())


def record_error(span: trace.Span, error: BaseException) -> None:
    """As `record_exception` does, but with text that can be sent whatever the error holds."""
    description = describe_error(error)
    span.set_status(trace.Status(trace.StatusCode.ERROR, description))
    details = {
        "exception.type": type(error).__name__,
        "exception.message": description.partition(": ")[2],
        "exception.stacktrace": sendable("".join(traceback.format_exception(error))),
    }
    span.add_event("exception", details)


@functools.cache
def own_provider() -> TracerProvider:
    return _provider(ALWAYS_ON)


@functools.cache
def _own_tracer() -> trace.Tracer:
    return own_provider().get_tracer("opengrade", __version__)


@functools.cache
def _unsampled_tracer() -> trace.Tracer:
    return _provider(StaticSampler(Decision.RECORD_ONLY)).get_tracer("opengrade", __version__)


def _provider(sampler: Sampler) -> TracerProvider:
    limits = SpanLimits(max_span_attributes=_ATTRIBUTES)
    provider = TracerProvider(sampler, span_limits=limits, shutdown_on_exit=False)
    provider.add_span_processor(_Collector(takes_strays=True))
    return provider


def _applications_tracer() -> trace.Tracer | None:
    """Looked for on every span, because an application can set its provider at any time."""
    provider = trace.get_tracer_provider()
    if not isinstance(provider, TracerProvider) or provider is own_provider():
        return None
    if provider not in _joined:
        with _lock:
            if provider not in _joined:
                provider.add_span_processor(_Collector(takes_strays=False))
                _joined[provider] = provider.get_tracer("opengrade", __version__)
    return _joined[provider]


def _amended(span: ReadableSpan, route: _Route) -> ReadableSpan:
    kept = ("name", "context", "resource", "events", "links", "kind", "status")
    return ReadableSpan(
        **{name: getattr(span, name) for name in kept},
        # Without the parent that never comes, the server knows at once that the trace has ended.
        parent=None if route.is_orphan else span.parent,
        attributes={**(span.attributes or {}), **(route.more_attributes or {})},
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )
