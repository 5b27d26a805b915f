"""Code that an empty page offers to copy. It runs as it stands."""

import uuid

from opengrade_app.access.principal import auth_required
from state.address import Address


def send_a_trace(address: Address, project_id: uuid.UUID) -> str:
    return f'''\
# pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

exporter = OTLPSpanExporter(
    "{address.origin}/v1/traces",
    headers={{"X-Project-Id": "{project_id}"{_key_header()}}},
)
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(exporter))

with provider.get_tracer("app").start_as_current_span("answer") as span:
    span.set_attribute("input.value", "Is this thing on?")
    span.set_attribute("output.value", "It is.")
'''


def _key_header() -> str:
    return ', "Authorization": "Bearer YOUR_KEY"' if auth_required() else ""
