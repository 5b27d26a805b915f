"""When spans and scores are sent, and what happens when they cannot be."""

import itertools
import socket
import threading
import uuid

import pytest

import opengrade
from opengrade.tracing import outbox
from tests.support import OPERATOR_KEY, Server, wait_for

APPLICATION = """
    import opengrade
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    opengrade.init()
    with opengrade.span("early"):
        pass
    theirs, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(theirs))
    trace.set_tracer_provider(provider)
    tracer = trace.get_tracer("app")

    with tracer.start_as_current_span("health check"):
        pass
    talk = [{"role": "user", "content": "More than 128 attributes."}] * 100
    with tracer.start_as_current_span("request"), opengrade.span("answer", messages=talk):
        with tracer.start_as_current_span("model call"), opengrade.span("parse"):
            pass
    names = {span.context.span_id: span.name for span in theirs.get_finished_spans()}
    print([(s.name, s.parent and names[s.parent.span_id]) for s in theirs.get_finished_spans()])
"""


def scores_of(client, project):
    assert opengrade.flush(60)
    rows = client.traces.score_summary(project)["rows"]
    return {
        row["name"]: (row["source"], row["count"], row["mean"], row["pass_rate"]) for row in rows
    }


def test_unconfigured_it_loads_and_starts_nothing(script):
    done = script(
        """
        import sys, threading, opengrade

        @opengrade.trace
        def answer():
            with opengrade.span("step") as step:
                step.update(output=1)
            opengrade.log_score("good", 1)
            opengrade.log_feedback(True, trace_id="a" * 32)
            return step.trace_id

        loaded = {"httpx", "opentelemetry", "rich"}.intersection
        print(answer(), opengrade.flush(), threading.active_count(), *loaded(sys.modules))
        """,
        OPENGRADE_URL=None,
        OPENGRADE_PROJECT=None,
    )
    assert (done.stdout, done.stderr) == ("None True 1\n", "")


def test_variables_configure_it_and_exit_flushes(script, stored, client, project):
    script(
        """
        import opengrade
        with opengrade.span("last words"):
            opengrade.log_score("good", True)
        """,
        OPENGRADE_ENVIRONMENT="staging",
        OPENGRADE_VERSION="1.10",
    )
    [trace] = stored()
    assert (trace["environment"], trace["version"]) == ("staging", "1.10")
    assert scores_of(client, project["id"]) == {"good": ("sdk", 1, 1, 1)}


def test_a_forked_worker_sends_its_own_spans(script, stored):
    script(
        """
        import os, opengrade
        with opengrade.span("parent"):
            pass
        if os.fork():
            os.wait()
        else:
            with opengrade.span("child"):
                pass
        """
    )
    assert [trace["name"] for trace in stored()] == ["parent", "child"]


def test_beside_an_applications_provider_both_get_whole_traces(script, stored):
    theirs = [
        ("health check", None),
        *itertools.pairwise(["parse", "model call", "answer", "request", None]),
    ]
    done = script(APPLICATION)

    assert (done.stdout, done.stderr) == (f"{theirs}\n", "")
    early, answer = stored()
    assert early["name"] == "early"
    assert [span["name"] for span in answer["spans"]] == ["answer", "model call", "parse"]
    root = answer["spans"][0]
    assert (root["parent_span_id"], len(root["input_messages"])) == (None, 100)


def test_an_applications_sampler_keeps_nothing_from_opengrade(script, stored):
    assert script(APPLICATION, OTEL_TRACES_SAMPLER="parentbased_always_off").stdout == "[]\n"
    assert [span["name"] for span in stored()[1]["spans"]] == ["answer", "parse"]


@pytest.mark.usefixtures("connected")
def test_an_instrumentor_can_use_our_provider(stored):
    tracer = opengrade.tracer_provider().get_tracer("instrumentor")
    with opengrade.span("answer"), tracer.start_as_current_span("inside"):
        pass
    with tracer.start_as_current_span("alone"):
        pass
    assert [trace["n_spans"] for trace in stored()] == [2, 1]


@pytest.mark.usefixtures("connected")
def test_scores_and_feedback(client, project, caplog):
    with opengrade.span("answer") as span:
        opengrade.log_score("overlap", 0.4, threshold=0.5, explanation="long " * 9000)
        opengrade.log_score("x" * 500, 1)
        opengrade.log_score("broken", float("nan"))
        opengrade.log_score("topic", "billing", metadata={"big": "x" * 20_000})
    for user, vote in [("a", False), ("a", True), ("b", -1)]:
        opengrade.log_feedback(vote, trace_id=span.trace_id, user_id=user, comment="why \ud800")
    opengrade.log_score("lost", 1)

    assert scores_of(client, project["id"]) == {
        "overlap": ("sdk", 1, 0.4, 0),
        "broken": ("sdk", 1, None, None),
        "topic": ("sdk", 1, None, None),
        "user_feedback": ("human", 2, 0, 0.5),
    }
    assert "Give a trace_id" in caplog.text
    assert "one of the scores was dropped" in caplog.text


def test_many_scores_go_in_few_requests(relay, client, project):
    opengrade.init(project["id"], url=relay.url)
    for number in range(1200):
        opengrade.log_score("good", 1, trace_id=f"{number + 1:032x}", explanation="é" * 1500)
    assert scores_of(client, project["id"])["good"][1] == 1200
    assert len(relay.requests) < 20


def test_an_ingest_key_is_enough_even_for_a_new_project(tmp_path, caplog):
    with (
        Server(tmp_path, "--no-ui", OPENGRADE_API_KEY=OPERATOR_KEY) as locked,
        opengrade.Client(locked.url, api_key=OPERATOR_KEY) as admin,
    ):
        key = admin.request("POST", "api-keys", json={"name": "app", "scope": "ingest"})["key"]
        opengrade.init("Café Bot", url=locked.url, api_key=key)
        opengrade.log_feedback(True, trace_id=uuid.uuid4().hex)
        assert scores_of(admin, "café-bot") == {"user_feedback": ("human", 1, 1, 1)}
        with opengrade.span("answer"):
            pass
        assert opengrade.flush(60)
        assert len(list(admin.traces.search("café-bot"))) == 1

        opengrade.init("Café Bot", url=locked.url, api_key="wrong-key")
        with opengrade.span("refused"):
            pass
        assert not opengrade.flush(60)
    assert "Check OPENGRADE_API_KEY" in caplog.text
    assert "wrong-key" not in caplog.text


def test_an_outage_loses_nothing(relay, client, project):
    relay.fault = lambda *_request: len(relay.requests) < 3 and 502
    opengrade.init(project["slug"], url=relay.url)
    with opengrade.span("patient"):
        pass
    assert wait_for(lambda: list(client.traces.search(project["id"])))[0]["name"] == "patient"


def test_a_stuck_server_fills_the_queue_and_never_blocks(
    relay, project, stored, caplog, monkeypatch
):
    monkeypatch.setattr(outbox, "QUEUE_BYTES", 100_000)
    released = threading.Event()
    relay.fault = lambda *_request: released.wait() and None
    opengrade.init(project["slug"], url=relay.url)
    for _ in range(100):
        with opengrade.span("big", input="x" * 7000):
            pass
    assert not opengrade.flush(0.1)
    released.set()

    assert len(stored()) == 11
    assert caplog.text.count("spans were dropped") == 1


def test_no_server_and_a_bad_url_raise_nothing(script):
    program = "import opengrade; print(opengrade.trace(lambda: 7)())"
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        absent = script(program, OPENGRADE_URL=f"http://127.0.0.1:{silent.getsockname()[1]}")
    malformed = script(program, OPENGRADE_URL="no-scheme")

    assert absent.stdout == malformed.stdout == "7\n"
    assert "No answer from" in absent.stderr
    assert "URL must look like" in malformed.stderr
