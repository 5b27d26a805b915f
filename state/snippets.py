"""Code that an empty page offers to copy. It runs as it stands."""

import uuid

from opengrade_app.access.principal import auth_required
from state.address import Address

_KEY = '"Authorization": "Bearer YOUR_KEY"'


def send_a_trace(address: Address, project_id: uuid.UUID) -> str:
    key = f", {_KEY}" if auth_required() else ""
    return f'''\
# pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

exporter = OTLPSpanExporter(
    "{address.origin}/v1/traces",
    headers={{"X-Project-Id": "{project_id}"{key}}},
)
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(exporter))

with provider.get_tracer("app").start_as_current_span("answer") as span:
    span.set_attribute("input.value", "Is this thing on?")
    span.set_attribute("output.value", "It is.")
'''


def log_an_interaction(address: Address, project_id: uuid.UUID) -> str:
    key = f"\n    headers={{{_KEY}}}," if auth_required() else ""
    return f"""\
import httpx

project = "{address.origin}/api/v1/projects/{project_id}"
httpx.post(
    f"{{project}}/live-interactions",{key}
    json={{
        "question": "When do you open?",
        "answer": "We open at nine.",
        "documents": [{{"id": "hours", "text": "We open at nine on weekdays."}}],
    }},
).raise_for_status()
"""


def run_an_experiment(address: Address) -> str:
    key = ', api_key="YOUR_KEY"' if auth_required() else ""
    return f"""\
# In a checkout of OpenGrade: pip install ./sdk
import opengrade

opengrade.init("{address.segments["slug"]}", url="{address.origin}"{key})
rows = [{{"input": n, "expected_output": n * n}} for n in range(10)]

def doubles(n):
    return n + n

def squares(n):
    return n * n

before = opengrade.evaluate(rows, doubles, ["numeric_match"])
print(opengrade.evaluate(rows, squares, ["numeric_match"], baseline=before))
"""
