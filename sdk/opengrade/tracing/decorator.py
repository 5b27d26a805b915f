"""`@trace`: a span for every call of a function."""

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Callable, Generator
from dataclasses import dataclass
from typing import Any, TypeVar, overload

from opengrade.quiet import never_raises
from opengrade.tracing.attributes import Kind
from opengrade.tracing.spans import Span, current_destination
from opengrade.values import names_a_secret, to_traced

Function = TypeVar("Function", bound=Callable[..., Any])

# A stream can be endless.
_KEPT_CHUNKS = 100_000


@overload
def trace(function: Function, /) -> Function: ...
@overload
def trace(
    name: str | None = None, *, kind: Kind = "chain", capture: bool = True
) -> Callable[[Function], Function]: ...
def trace(name: Any = None, *, kind: Kind = "chain", capture: bool = True) -> Any:
    """Trace a function, coroutine or generator. `capture=False` leaves out arguments and result."""
    function, name = (None, name) if isinstance(name, str | None) else (name, None)

    def decorate(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        own_name = getattr(function, "__name__", type(function).__name__)
        traced = _Traced(function, name or own_name, kind, capture)
        return functools.wraps(function)(_wrapper_for(traced))

    return decorate if function is None else decorate(function)


@dataclass
class _Traced:
    function: Callable[..., Any]
    name: str
    kind: Kind
    capture: bool

    def span(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Span:
        given = self._input(arguments, options) if self.capture else None
        return Span(self.name, self.kind, input=given)

    def returned(self, span: Span, result: Any) -> Any:
        if self.capture:
            span.default_output(result)
        return result

    @functools.cached_property
    def _positional(self) -> list[str]:
        try:
            parameters = inspect.signature(self.function).parameters.values()
        except (TypeError, ValueError):
            return []
        return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]

    @never_raises
    def _input(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """The arguments by name. A lone one stands for itself, except in a tool's call."""
        named = dict(zip(self._positional, arguments, strict=False)) | options
        if rest := arguments[len(self._positional) :]:
            named["args"] = rest
        if self._positional[:1] in (["self"], ["cls"]):
            named.pop(self._positional[0], None)
        is_lone = len(named) == 1 and self.kind != "tool" and not names_a_secret(*named)
        return next(iter(named.values())) if is_lone else named or None


def _wrapper_for(traced: _Traced) -> Callable[..., Any]:
    """A function of the same sort, since frameworks decide how to call one by inspecting it."""
    function = traced.function
    if inspect.isasyncgenfunction(function):
        return _async_generator(traced)
    if inspect.isgeneratorfunction(function):
        return _generator(traced)

    def call(*arguments: Any, **options: Any) -> Any:
        if current_destination() is None:
            return function(*arguments, **options)
        with traced.span(arguments, options) as span:
            return traced.returned(span, function(*arguments, **options))

    async def call_async(*arguments: Any, **options: Any) -> Any:
        with traced.span(arguments, options) as span:
            return traced.returned(span, await function(*arguments, **options))

    return call_async if inspect.iscoroutinefunction(function) else call


class _Stream:
    """A generator's span. It is current only while the generator runs, not between its yields."""

    def __init__(self, traced: _Traced, span: Span) -> None:
        self.span, self._traced = span, traced
        self._chunks: list[Any] = []

    def __enter__(self) -> "_Stream":
        self.span.start()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        is_text = all(isinstance(chunk, str) for chunk in self._chunks)
        if self._chunks:
            self.span.default_output("".join(self._chunks) if is_text else self._chunks)
        self.span.end(error)

    @never_raises
    def keep(self, chunk: Any) -> None:
        if self._traced.capture and self.span.is_recording and len(self._chunks) < _KEPT_CHUNKS:
            self._chunks.append(to_traced(chunk))


def _generator(traced: _Traced) -> Callable[..., Any]:
    def generate(*arguments: Any, **options: Any) -> Generator[Any, Any, Any]:
        with _Stream(traced, traced.span(arguments, options)) as stream:
            inner = traced.function(*arguments, **options)
            advance, given = inner.send, None
            while True:
                stream.span.resume()
                try:
                    chunk = advance(given)
                except StopIteration as stop:
                    return stop.value
                finally:
                    stream.span.suspend()
                stream.keep(chunk)
                try:
                    advance, given = inner.send, (yield chunk)
                except BaseException as thrown:
                    # GeneratorExit too: the inner generator answers it as it would unwrapped.
                    advance, given = inner.throw, thrown

    return generate


def _async_generator(traced: _Traced) -> Callable[..., Any]:
    async def generate(*arguments: Any, **options: Any) -> AsyncGenerator[Any, Any]:
        with _Stream(traced, traced.span(arguments, options)) as stream:
            inner = traced.function(*arguments, **options)
            step = _unhooked(inner)
            while True:
                stream.span.resume()
                try:
                    chunk = await step
                except StopAsyncIteration:
                    return
                finally:
                    stream.span.suspend()
                stream.keep(chunk)
                try:
                    given = yield chunk
                except BaseException as thrown:
                    step = inner.athrow(thrown)
                else:
                    step = inner.asend(given)

    return generate


def _unhooked(inner: AsyncGenerator[Any, Any]) -> Any:
    """The first step of a generator that only its wrapper will close.

    A loop closes every generator it knows of at once as it ends, and two closers would collide.
    """
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _generator: None)
    try:
        return inner.asend(None)
    finally:
        sys.set_asyncgen_hooks(*hooks)
