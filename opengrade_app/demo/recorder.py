"""The OpenTelemetry SDK on a simulated clock, so that a week of traffic takes a second."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator

from opengrade.errors import CouldNotRun
from opengrade_app.demo.target import Target


class _SeededIds(IdGenerator):
    """A request that is replayed gets the same ids, so the server stores it once."""

    def __init__(self) -> None:
        self.random = random.Random()
        self.trace_id = 0

    def generate_trace_id(self) -> int:
        return self.trace_id

    def generate_span_id(self) -> int:
        return self.random.randrange(1, 2**64)


class Recorder:
    """Collects one deployment's spans until they are sent."""

    def __init__(self, target: Target, *, version: str, environment: str) -> None:
        self._target = target
        self._ids = _SeededIds()
        self._began_ns = self._now_ns = 0
        self._finished = InMemorySpanExporter()
        service = {
            "service.name": "fernwheel-helpdesk",
            "service.version": version,
            "deployment.environment.name": environment,
        }
        provider = TracerProvider(resource=Resource(service), id_generator=self._ids)
        provider.add_span_processor(SimpleSpanProcessor(self._finished))
        self._tracer = provider.get_tracer("fernwheel.helpdesk")

    def begin(self, request: str, at: datetime) -> str:
        """Set the clock for the request of this name, and give the id that its trace will have."""
        self._ids.random.seed(request)
        self._ids.trace_id = self._ids.random.randrange(1, 2**128)
        self._began_ns = self._now_ns = round(at.timestamp() * 1e6) * 1000
        return trace.format_trace_id(self._ids.trace_id)

    @property
    def elapsed_ms(self) -> int:
        return round((self._now_ns - self._began_ns) / 1e6)

    def spend(self, *, milliseconds: float) -> None:
        """Move the clock on by about this much, and now and then by much more."""
        self._now_ns += round(milliseconds * 1e6 * self._ids.random.lognormvariate(0, 0.35))

    @contextmanager
    def span(
        self, name: str, kind: str, given: str, attributes: Mapping[str, Any] | None = None
    ) -> Iterator[trace.Span]:
        described = {"openinference.span.kind": kind, "input.value": given, **(attributes or {})}
        span = self._tracer.start_span(name, attributes=described, start_time=self._now_ns)
        try:
            with trace.use_span(span, record_exception=False):
                self.spend(milliseconds=2)
                yield span
            span.set_status(trace.StatusCode.OK)
        except Exception as error:
            span.record_exception(error, timestamp=self._now_ns)
            raise
        finally:
            span.end(self._now_ns)

    def send(self) -> None:
        exporter = OTLPSpanExporter(
            endpoint=f"{self._target.url}/v1/traces", headers=self._target.headers, timeout=120
        )
        result = exporter.export(self._finished.get_finished_spans())
        exporter.shutdown()
        if result != SpanExportResult.SUCCESS:
            raise CouldNotRun("The server did not take the traces.")
        self._finished.clear()
