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


def run_an_experiment(address: Address, project_id: uuid.UUID) -> str:
    headers = f", headers={{{_KEY}}}" if auth_required() else ""
    return f"""\
import httpx

api = httpx.Client(base_url="{address.origin}/api/v1"{headers})
project = "/projects/{project_id}"

def call(method, path, **body):
    return api.request(method, path, json=body, timeout=60).raise_for_status().json()

dataset = call("POST", f"{{project}}/datasets", name="Squares")["id"]
rows = [{{"input": n, "expected_output": n * n}} for n in range(10)]
call("POST", f"/datasets/{{dataset}}/items", items=rows)
items = call("GET", f"/datasets/{{dataset}}")["items"]
check = call("POST", f"{{project}}/evaluators", name="correct", config={{"kind": "numeric_match"}})

for name, app in [("doubles", lambda n: n + n), ("squares", lambda n: n * n)]:
    run = call("POST", f"{{project}}/experiments", name=name, dataset_id=dataset)["id"]
    outputs = [{{"dataset_item_id": i["id"], "actual_output": app(i["input"])}} for i in items]
    call("PUT", f"/experiments/{{run}}/outputs", items=outputs)
    call("POST", f"/experiments/{{run}}/evaluate", evaluator_ids=[check["id"]])
"""
