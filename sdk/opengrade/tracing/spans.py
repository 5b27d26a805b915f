"""One step of an application. No method raises, and all do nothing while tracing is off."""

import functools
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self, Unpack

from opengrade.quiet import never_raises, warn
from opengrade.tracing.attributes import Fields, Kind, attributes_of, documents_of
from opengrade.tracing.destinations import Destination, ambient
from opengrade.values import sendable, to_traced

if TYPE_CHECKING:
    from opentelemetry.trace import Span as OtelSpan

_PROVIDER = "opengrade.tracing.provider"


class Span:
    """Use it in a `with` or `async with` block, which records any exception that leaves it."""

    def __init__(self, name: str, kind: Kind = "chain", **fields: Unpack[Fields]) -> None:
        self.destination: Destination | None = None
        # On the root of an evaluation's trace: what the retrievers inside it found.
        self.retrieved: list[dict[str, Any]] | None = None
        self._name, self._kind = name, kind
        self._given: Fields = fields
        self._fields: dict[str, Any] = {}
        self._root: Span | None = None
        self._otel: OtelSpan | None = None
        self._context: Any = None
        self._token: Any = None
        self._is_trial = False

    @property
    def trace_id(self) -> str | None:
        """Keep it to attach scores or feedback later. None while tracing is off."""
        number = self._otel and self._otel.get_span_context().trace_id
        return f"{number:032x}" if number else None

    @property
    def span_id(self) -> str | None:
        number = self._otel and self._otel.get_span_context().span_id
        return f"{number:016x}" if number else None

    @property
    def is_recording(self) -> bool:
        return self._otel is not None and self._otel.is_recording()

    @property
    def is_starting_a_trace(self) -> bool:
        return self._root is None and self._otel is None

    @never_raises
    def update(self, **fields: Unpack[Fields]) -> None:
        """Set fields. Metadata is merged, and an expected output goes to the outermost span."""
        if not self.is_recording:
            return
        for name, given in fields.items():
            if name not in Fields.__annotations__:
                known = ", ".join(Fields.__annotations__)
                warn(f"a span has no field '{name}'", f"Its fields are {known}.")
            elif given is not None:
                # Converted now, because the application may change the object later.
                value = to_traced(given)
                if name == "metadata" and isinstance(value, dict):
                    value = self._fields.get(name, {}) | value
                root = self._root if self._root and self._root.is_recording else self
                (root if name == "expected_output" else self)._fields[name] = value

    def default_output(self, output: Any) -> None:
        """Set the output, unless the application has set one itself."""
        if "output" not in self._fields:
            self.update(output=output)

    def __enter__(self) -> Self:
        self.start()
        self.resume()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.suspend()
        self.end(error)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    @never_raises
    def start(self, new_trace_in: Destination | None = None) -> None:
        outer = None if new_trace_in else _enclosing()
        self.destination = new_trace_in or (outer.destination if outer else ambient())
        if self.destination is None:
            return
        self._root = outer and (outer._root or outer)
        self._otel, self._is_trial = None, new_trace_in is not None
        self._otel, self._context = _provider().start(
            self, sendable(str(self._name)), as_new_trace=self._is_trial
        )
        self.update(**self._given)

    @never_raises
    def resume(self) -> None:
        """Make this span, or the one inside it that was current when it was suspended, current."""
        if self._context is not None:
            self._token = _provider().attach(self._context)

    @never_raises
    def suspend(self) -> None:
        if self._token is not None:
            token, inside = self._token, self._context
            self._token, self._context = None, _provider().current_context()
            _provider().leave(token, inside)

    @never_raises
    def end(self, error: BaseException | None = None, attributes: Any = None) -> None:
        span = self._otel
        if span is None or not span.is_recording():
            return
        # Filled one by one, so that a malformed field costs only those after it.
        found = dict(attributes or {})
        try:
            # Being cancelled, closed or interrupted is no fault of the step's.
            if isinstance(error, Exception):
                _provider().record_error(span, error)
            if self._root and self._root._is_trial:
                self._root._add_retrieved(documents_of(self._kind, self._fields))
            found.update(attributes_of(sendable(str(self._name)), self._kind, self._fields))
        finally:
            self._context, self._fields, self._given = None, {}, {}
            _provider().end(span, found)

    def _add_retrieved(self, documents: list[dict[str, Any]] | None) -> None:
        if documents is not None:
            self.retrieved = [*(self.retrieved or ()), *documents]


def span(name: str, kind: Kind = "chain", **fields: Unpack[Fields]) -> Span:
    """A span for a `with` block: `with opengrade.span("search", "retriever", input=query):`."""
    return Span(name, kind, **fields)


def current_span() -> Span:
    """The innermost open span or, outside any, one that does nothing."""
    return _enclosing() or Span("")


def expected_output(value: Any) -> None:
    """Say what the current trace should answer, for evaluators that need a reference."""
    current_span().update(expected_output=value)


def current_destination() -> Destination | None:
    return current_span().destination or ambient()


@functools.cache
def _provider() -> ModuleType:
    from opengrade.tracing import provider

    return provider


def _enclosing() -> Span | None:
    return _provider().enclosing_span() if _PROVIDER in sys.modules else None
