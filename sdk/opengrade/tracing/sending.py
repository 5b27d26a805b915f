"""Puts spans and scores on the wire."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from opentelemetry import context
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan

from opengrade.client import Client
from opengrade.errors import NotFound
from opengrade.values import dumps

# A batch ends with the entry that passes its size. The server takes 1 MiB of scores at once.
SPAN_BATCH_BYTES = 4 * 2**20
SCORE_BATCH_BYTES = 2**19
_BARE_SPAN_BYTES = 2000


def span_size(span: ReadableSpan) -> int:
    """Roughly the memory that it holds."""
    values = (span.attributes or {}).values()
    return _BARE_SPAN_BYTES + sum(len(value) for value in values if isinstance(value, str))


def score_size(score: dict[str, Any]) -> int:
    return len(dumps(score).encode()) + 1


def send_spans(client: Client, project: str, spans: list[ReadableSpan]) -> None:
    with _untraced():
        client.traces.export(project, encode_spans(spans).SerializeToString())


def send_scores(client: Client, project: str, scores: list[dict[str, Any]]) -> None:
    _send_to(client, project, lambda: client.traces.add_scores(project, scores))


def send_interactions(client: Client, project: str, interactions: list[dict[str, Any]]) -> None:
    for fields in interactions:
        _send_to(client, project, functools.partial(client.interactions.log, project, **fields))


def _send_to(client: Client, project: str, send: Callable[[], object]) -> None:
    with _untraced():
        try:
            send()
        except NotFound:
            # This can come before the project's first span. Any export creates the project.
            client.traces.export(project, b"")
            send()


@contextlib.contextmanager
def _untraced() -> Iterator[None]:
    """An instrumented HTTP client would otherwise make a span for every batch of spans."""
    token = context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
    try:
        yield
    finally:
        context.detach(token)
