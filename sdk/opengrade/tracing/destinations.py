"""Where spans and scores go: to a running evaluation, to the configured project, or nowhere.

Until there is somewhere to send them, neither OpenTelemetry nor an HTTP client is imported.
"""

import contextlib
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Protocol

from opengrade import settings
from opengrade.quiet import never_raises

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import ReadableSpan, TracerProvider

    from opengrade.tracing.background import Background


class Destination(Protocol):
    # Set on every span that goes here.
    attributes: dict[str, str]

    def add_span(self, span: "ReadableSpan") -> None: ...

    def add_score(self, score: dict[str, Any]) -> None: ...


class RunningEvaluation(Destination, Protocol):
    params: dict[str, Any]
    figures: dict[str, float]


_lock = threading.RLock()
_is_configured = _is_silenced = False
_background: "Background | None" = None
_evaluations: list[RunningEvaluation] = []


def init(
    project: str | None = None,
    *,
    url: str | None = None,
    api_key: str | None = None,
    environment: str | None = None,
    version: str | None = None,
) -> None:
    """Start sending traces and scores. Each argument defaults to its OPENGRADE_* variable."""
    with _lock:
        settings.remember(
            project=project, url=url, api_key=api_key, environment=environment, version=version
        )
        _configure()


def flush(timeout: float = 10) -> bool:
    """Wait for queued spans and scores to be sent. False if some are not sent yet."""
    return _background is None or _background.flush(timeout)


def tracer_provider() -> "TracerProvider":
    """For OpenTelemetry instrumentors, in an application that has no provider of its own."""
    from opengrade.tracing.provider import own_provider

    return own_provider()


def ambient() -> Destination | None:
    """The destination of whatever is inside no span.

    An evaluation comes first, because a thread that its task starts does not inherit the span.
    """
    if evaluation := running_evaluation():
        return evaluation
    if _is_silenced:
        return None
    if not _is_configured and (settings.setting("url") or settings.setting("project")):
        with _lock:
            if not _is_configured:
                _configure()
    return _background


def production() -> "Background | None":
    """The configured project, unless an evaluation is running."""
    return _background if ambient() is _background else None


def running_evaluation(preferred: Destination | None = None) -> RunningEvaluation | None:
    """The preferred destination if it is a running evaluation, else the one that started last."""
    latest_first = _evaluations[::-1]
    return max(latest_first, key=lambda each: each is preferred) if latest_first else None


@contextlib.contextmanager
def evaluating(destination: RunningEvaluation) -> Iterator[None]:
    _evaluations.append(destination)
    try:
        yield
    finally:
        _evaluations.remove(destination)


@contextlib.contextmanager
def silenced() -> Iterator[None]:
    """Send nothing but evaluations: what an application does on import in CI is not production."""
    global _is_silenced
    _is_silenced = True
    try:
        yield
    finally:
        _is_silenced = False


@never_raises
def _configure() -> None:
    global _background, _is_configured
    from opengrade.tracing.background import Background

    _background = None
    try:
        _background = Background()
    finally:
        # Also after a bad URL, which would otherwise be tried again on every call.
        _is_configured = True
