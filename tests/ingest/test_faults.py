import http.client
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest
from google.rpc.status_pb2 import Status

from opengrade_app import limits
from tests.otlp import DAY, PROTOBUF, Tracing, as_protobuf, export, new_trace_id, span
from tests.support import OPERATOR_KEY, Server, wait_for

USAGE = {"llm.token_count.prompt": 10, "llm.cost.total": 0.25}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server of this module's own, since its tests break it."""
    with Server(tmp_path_factory.mktemp("faults"), "--no-ui") as running:
        yield running


def one_span():
    return export([span(new_trace_id())])


def ingest_processes(server):
    children = server.child("web").children()
    return [child for child in children if "opengrade_app.ingest.process" in child.cmdline()]


def waiting_for_a_lock(server):
    with psycopg.connect(server.database_url) as connection:
        return connection.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone()


def test_acknowledged_spans_survive_kill_9_and_a_resend_changes_no_total(server, tracing):
    trace_ids = [new_trace_id() for _ in range(100)]
    spans = [span(trace_id, number, USAGE) for trace_id in trace_ids for number in range(1, 6)]
    tracing.send(*spans)
    server.kill()
    tracing.client.base_url = server.start().url

    traces, totals = tracing.get("/traces", limit=100), tracing.get("/monitoring", **DAY)
    assert sum(len(tracing.trace(trace_id)["spans"]) for trace_id in trace_ids) == 500
    assert (totals["n_traces"], totals["total_tokens"], totals["cost_usd"]) == (100, 5000, 125)
    tracing.send(*spans)
    assert (tracing.get("/traces", limit=100), tracing.get("/monitoring", **DAY)) == (
        traces,
        totals,
    )


def test_a_process_killed_mid_request_gives_503_and_is_replaced(server, tracing):
    tracing.send()
    request = one_span()
    with ThreadPoolExecutor() as threads, psycopg.connect(server.database_url) as blocker:
        blocker.execute("LOCK trace_texts")
        pending = threads.submit(tracing.post, request)
        wait_for(lambda: waiting_for_a_lock(server))
        for process in ingest_processes(server):
            process.kill()
        answer = pending.result()
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")
    assert tracing.found() == []
    assert tracing.post(request).status_code == 200
    assert len(tracing.found()) == 1


def test_a_database_restart_gives_503_and_then_200_unaided(server, tracing):
    tracing.send()
    request = one_span()
    # Held still, the supervisor cannot restart the database before the refusal has been seen.
    server.process.send_signal(signal.SIGSTOP)
    try:
        server.child("postgres").send_signal(signal.SIGINT)
        wait_for(lambda: tracing.client.get("/ready").status_code == 503)
        answer = tracing.post(as_protobuf(request), PROTOBUF)
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "1")
    assert "database" in Status.FromString(answer.content).message
    wait_for(lambda: tracing.client.get("/ready").is_success)
    assert tracing.post(request).status_code == 200
    assert len(tracing.found()) == 1


def test_overload_is_503_until_there_is_room(server, tracing):
    url = httpx.URL(server.url)
    headers = PROTOBUF | {"content-length": str(limits.BODY_BYTES)}
    count = limits.INGEST_BYTES_IN_FLIGHT // limits.BODY_BYTES + 1
    uploads = [http.client.HTTPConnection(url.host, url.port) for _ in range(count)]
    for upload in uploads:
        # Each stops just short of its end, so it stays in flight.
        upload.request("POST", "/v1/traces", bytes(limits.BODY_BYTES - 1), headers)
    answered, _, _ = select.select([upload.sock for upload in uploads], [], [], 30)
    answer = next(upload for upload in uploads if upload.sock in answered).getresponse()
    for upload in uploads:
        upload.close()
    assert (answer.status, answer.headers["retry-after"]) == (503, "1")
    wait_for(lambda: tracing.post(one_span()).status_code == 200)
    # A client that hangs up is no fault of ours, so it leaves no error in the log.
    assert "Exception in ASGI application" not in server.output


def test_a_deleted_project_is_not_written_to(server, tracing):
    tracing.send(span(new_trace_id()))
    old_id = tracing.get("")["id"]
    by_id = {"x-project-id": old_id}
    assert tracing.client.post("/v1/traces", json=one_span(), headers=by_id).status_code == 200
    with psycopg.connect(server.database_url) as connection:
        connection.execute("DELETE FROM projects WHERE id = %s", [old_id])

    assert tracing.client.post("/v1/traces", json=one_span(), headers=by_id).status_code == 404
    trace_id = new_trace_id()
    tracing.send(span(trace_id))
    assert tracing.get("")["id"] != old_id
    assert tracing.found() == [trace_id]


@pytest.mark.slow
def test_a_full_trace_refuses_new_spans_but_not_resent_ones(tracing):
    trace_id = new_trace_id()
    tracing.send(*(span(trace_id, n + 1, parent=n or None) for n in range(limits.SPANS_PER_TRACE)))
    answer = tracing.post(export([span(trace_id, 1), span(trace_id, 10**9)])).json()
    assert answer["partialSuccess"]["rejectedSpans"] == "1"
    assert tracing.get("/traces")["items"][0]["n_spans"] == limits.SPANS_PER_TRACE


def test_a_missing_key_is_refused_in_the_encoding_of_the_request(tmp_path):
    with Server(tmp_path, "--no-ui", OPENGRADE_API_KEY=OPERATOR_KEY) as keyed:
        answer = Tracing(keyed).post(b"", PROTOBUF)
    assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")
    assert "key" in Status.FromString(answer.content).message


def test_an_ingest_process_imports_no_heavy_library():
    probe = "import sys, opengrade_app.ingest.process; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert {"sqlalchemy", "reflex", "fastapi", "numpy"}.isdisjoint(loaded)
