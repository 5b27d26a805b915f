import hashlib
import uuid

import psycopg
import pytest

from opengrade_app import ROOT
from opengrade_app.db.engine import transaction
from opengrade_app.traces.deletion import delete_project_traces, delete_traces
from tests.otlp import Tracing, new_trace_id, span, span_id


def read(tracing, attributes, **parameters):
    trace_id = new_trace_id()
    tracing.send(span(trace_id, 1, attributes))
    return tracing.get(f"/traces/{trace_id}/spans/{span_id(1)}", **parameters)


def test_messages_read_as_a_conversation_in_the_order_of_their_numbers(tracing):
    attributes = {}
    for number in sorted(range(12), key=str):
        attributes[f"llm.input_messages.{number}.message.role"] = (
            "assistant" if number % 2 else "user"
        )
        attributes[f"llm.input_messages.{number}.message.content"] = f"turn {number}"
    call = "llm.output_messages.0.message.tool_calls.0.tool_call"
    attributes |= {
        "llm.output_messages.0.message.role": "assistant",
        f"{call}.id": "c1",
        f"{call}.function.name": "weather",
        f"{call}.function.arguments": '{"city": "Oslo"}',
        "llm.invocation_parameters": '{"temperature": 0}',
        "llm.token_count.prompt_details.cache_read": 800,
    }
    content = read(tracing, attributes)
    assert [each["content"] for each in content["input_messages"]] == [
        f"turn {n}" for n in range(12)
    ]
    assert content["output_messages"][0]["tool_calls"] == [
        {"id": "c1", "name": "weather", "arguments": {"city": "Oslo"}}
    ]
    assert (content["parameters"], content["cache_read_tokens"]) == ({"temperature": 0}, 800)
    assert tracing.get("/traces")["items"][0]["input"] == "turn 10"


def test_documents_keep_their_ids_scores_and_metadata(tracing):
    document = {
        "id": 7,
        "content": "Returns take a week.",
        "score": -0.5,
        "metadata": '{"page": 2}',
    }
    attributes = {f"retrieval.documents.0.document.{key}": value for key, value in document.items()}
    assert read(tracing, attributes)["documents"] == [
        {"id": "7", "text": "Returns take a week.", "score": -0.5, "metadata": {"page": 2}}
    ]


def test_a_large_image_is_left_out_of_the_outline_and_can_be_clipped(tracing):
    image = "data:image/png;base64," + "A" * 4_000_000
    part = "llm.input_messages.0.message.contents"
    attributes = {
        "llm.input_messages.0.message.role": "user",
        f"{part}.0.message_content.text": "What is this?",
        f"{part}.1.message_content.image.image.url": image,
    }
    whole, clipped = read(tracing, attributes), read(tracing, attributes, clip=1000)
    assert (whole["input_messages"][0]["images"], whole["clipped"]) == ([{"url": image}], False)
    assert (clipped["input_messages"][0]["content"], clipped["clipped"]) == ("What is this?", True)
    assert len(str(clipped)) < 5000
    assert len(tracing.request(f"/traces/{tracing.found()[0]}/outline").content) < 5000


@pytest.mark.parametrize("path", ["", "/outline", f"/spans/{span_id(1)}"])
def test_another_projects_trace_is_404(tracing, path):
    trace_id = new_trace_id()
    tracing.send(span(trace_id))
    tracing.new_project()
    tracing.send()
    assert tracing.request(f"/traces/{trace_id}{path}").status_code == 404


def test_ids_need_not_be_hex(server, tracing):
    trace_id = new_trace_id()
    tracing.send(span(trace_id))
    with psycopg.connect(server.database_url) as connection:
        for table in ("spans", "traces", "trace_texts"):
            connection.execute(
                f"UPDATE {table} SET trace_id = 'Run-7' WHERE trace_id = %s", [trace_id]
            )
    assert tracing.trace("Run-7")["n_spans"] == 1
    assert tracing.found(search="Run-7") == ["Run-7"]


def test_the_dictionary_that_stored_spans_need_is_unchanged():
    dictionary = (ROOT / "opengrade_app" / "traces" / "payload.dictionary").read_bytes()
    assert hashlib.sha256(dictionary).hexdigest()[:16] == "cc83c2c152e21b91"


def test_deleting_in_batches_leaves_nothing_and_spares_other_projects(server, tracing, database):
    trace_ids, other = [new_trace_id() for _ in range(6)], Tracing(server)
    for project in (tracing, other):
        project.send(*(span(trace_id, number) for trace_id in trace_ids for number in (1, 2)))
    project_id = uuid.UUID(tracing.get("")["id"])
    with transaction() as session:
        assert delete_traces(session, project_id, [trace_ids[0], "absent"]) == 1
        assert [delete_project_traces(session, project_id, batch=3) for _ in range(3)] == [3, 2, 0]
    with psycopg.connect(server.database_url) as connection:
        for table in ("spans", "traces", "trace_texts"):
            left = connection.execute(f"SELECT 1 FROM {table} WHERE project_id = %s", [project_id])
            assert left.fetchall() == []
    assert [len(other.trace(trace_id)["spans"]) for trace_id in other.found(search="step")] == [
        2
    ] * 6
