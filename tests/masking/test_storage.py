import json

import psycopg
import pytest

from opengrade_app import jsontext
from opengrade_app.traces.payload import unpack
from tests.otlp import START as NOW
from tests.otlp import event, export, log, nanoseconds, new_trace_id, pairs, span

EVERYTHING = {"emails": True, "phones": True, "cards": True, "patterns": [r"ACC-\d+"]}
SECRET = "lovelace@example.com +1 415 555 2671 4111111111111111 ACC-908172"
PIECES = ("lovelace", "2671", "4111111111111111", "908172")


def stored_text(server, tracing):
    """Every row of the project, in every table that has rows of projects."""
    with psycopg.connect(server.database_url) as connection:
        key = [tracing.get("")["id"]]
        tables = connection.execute(
            "SELECT table_name FROM information_schema.columns WHERE column_name = 'project_id'"
        ).fetchall()
        rows = [
            (table, row)
            for (table,) in tables
            for row in connection.execute(f"SELECT * FROM {table} WHERE project_id = %s", key)
        ]

    def text(table, cell):
        if table == "spans" and isinstance(cell, bytes):
            return jsontext.dumps(unpack(cell))
        return str(cell) if isinstance(cell, str | bytes | list | dict) else ""

    return " ".join(text(table, cell) for table, row in rows for cell in row)


def send_it_every_way(tracing):
    trace_id = "a" * 32
    attributes = {
        "input.value": json.dumps({"question": SECRET}),
        "output.value": SECRET,
        "metadata": json.dumps({SECRET: SECRET}),
        "tag.tags": [SECRET],
        "user.id": SECRET,
        "session.id": SECRET,
        SECRET: {"nested": [SECRET, 4111111111111111]},
    }
    inner = {"attributes": pairs({"note": SECRET})}
    root = span(
        trace_id,
        1,
        attributes,
        name=SECRET,
        status={"code": 2, "message": SECRET},
        events=[{"name": SECRET, "timeUnixNano": nanoseconds(NOW), **inner}],
        links=[inner],
    )
    request = export([root], {"owner": SECRET})
    request["resourceSpans"][0]["scopeSpans"][0]["scope"] = {"name": SECRET, **inner}
    assert tracing.post(request).status_code == 200
    said = {"content": SECRET}
    tracing.send_logs(*(log(trace_id, n, "gen_ai.user.message", said, said) for n in (1, 2)))
    texts = "name input output userId sessionId statusMessage version release promptName"
    body = dict.fromkeys(texts.split(), SECRET) | {"metadata": {SECRET: SECRET}, "tags": [SECRET]}
    score = {"traceId": "t", "name": "n", "value": SECRET, "comment": SECRET, "metadata": said}
    events = [
        event("trace-create", id="t", **body),
        event("generation-create", id="g", traceId="t", modelParameters=said, **body),
        event("score-create", **score),
    ]
    assert tracing.send_events(*events) == []
    tracing.post({**score, "name": "m"}, path="/api/public/scores").raise_for_status()
    feedback = {"trace_id": trace_id, "name": "n", "explanation": SECRET, "author": SECRET}
    path = f"/api/v1/projects/{tracing.slug}/trace-scores"
    tracing.post({"scores": [feedback]}, path=path).raise_for_status()


def test_nothing_that_is_masked_reaches_the_database(tracing, server):
    send_it_every_way(tracing)
    assert all(piece in stored_text(server, tracing) for piece in PIECES)

    tracing.new_project()
    assert tracing.put("/masking", **EVERYTHING).json() == EVERYTHING == tracing.get("/masking")
    send_it_every_way(tracing)
    stored = stored_text(server, tracing)
    assert [piece for piece in PIECES if piece in stored] == []
    assert {trace["input"] for trace in tracing.get("/traces")["items"]} == {
        "[email] [phone] [card] [masked]"
    }


def test_users_stay_apart_and_a_pattern_of_digits_spoils_no_cost(tracing):
    tracing.put("/masking", emails=True, patterns=[r"\d{4}"])
    call = {"llm.model_name": "gpt-4.1-2025-04-14", "llm.token_count.prompt": 1000}
    users = ["a@example.com", "b@example.com", "a@example.com"]
    tracing.send(*(span(new_trace_id(), 1, call | {"user.id": user}) for user in users))
    assert [user["n_traces"] for user in tracing.get("/traces/facets")["users"]] == [2, 1]
    assert {trace["cost_usd"] for trace in tracing.get("/traces")["items"]} == {0.002}


def test_a_pattern_of_digits_spoils_no_repeat_and_no_part_of_a_cost(tracing):
    tracing.put("/masking", patterns=[r"\d+"])
    figures = {"opengrade.repeat": 2, "llm.cost.prompt": "0.5", "llm.cost.completion": 1.0}
    tracing.send(span(trace_id := new_trace_id(), 1, figures))
    trace = tracing.trace(trace_id)
    assert (trace["repeat"], trace["cost_usd"]) == (2, 1.5)


def test_a_change_holds_from_the_next_request(tracing):
    for is_on, expected in ((False, "a@example.com"), (True, "[email]"), (False, "a@example.com")):
        tracing.put("/masking", emails=is_on)
        tracing.send(span(trace_id := new_trace_id(), 1, {"input.value": "a@example.com"}))
        assert tracing.trace(trace_id)["input"] == expected


@pytest.mark.parametrize("pattern", ["(", r"(?<=a)b", r"\d*", ""])
def test_a_pattern_that_cannot_work_is_refused(tracing, pattern):
    assert tracing.put("/masking", patterns=[pattern]).status_code == 422


def test_a_preview_shows_what_would_be_stored(api):
    answer = api.post("/masking/preview", json={"emails": True, "text": SECRET})
    assert answer.json()["text"] == SECRET.replace("lovelace@example.com", "[email]")
