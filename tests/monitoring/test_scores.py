import json
import uuid
from datetime import timedelta

import pytest

from opengrade_app.traces.listing import PROBED_TRACES
from tests.monitoring.support import post_scores, store_interaction
from tests.otlp import DAY, START, new_trace_id, span

JUDGE = {"source": "judge"}


@pytest.fixture
def ids(tracing):
    """Two traces of version 1 at noon, one of version 2 an hour on, and an experiment's."""
    good, bad, later, bound = ids = [new_trace_id() for _ in range(4)]
    tracing.send(
        span(good, 1, {"input.value": "kettle"}),
        span(bad, 1, {"input.value": "toaster"}),
        span(bad, 2, parent=1),
        span(bound, 1, {"opengrade.experiment_id": str(uuid.uuid4())}),
        resource={"service.version": "1"},
    )
    tracing.send(span(later, start=START + timedelta(hours=1)), resource={"service.version": "2"})
    post_scores(
        tracing,
        (good, "quality", 0.9, {"threshold": 0.5}),
        (bad, "quality", 0.2, {"threshold": 0.5}),
        (later, "quality", 0.7, {"threshold": 0.5}),
        (bound, "quality", 0),
        (bad, "thumbs", 0, {"source": "human"}),
        (good, "quality", "SKIPPED", JUDGE),
        (later, "quality", "ERROR", JUDGE | {"value": 0}),
        (good, "thumbs", "ERROR", {"source": "human"}),
    )
    return ids


def by_key(metrics):
    return {(metric["name"], metric["source"]): metric for metric in metrics}


def test_scores_count_at_their_traces_time_and_a_failed_judge_is_no_score(tracing, ids):
    health = tracing.get("/monitoring", **DAY)
    metrics = by_key(health["metrics"])
    assert list(metrics) == [("quality", "judge"), ("quality", "sdk"), ("thumbs", "human")]
    own, judged = metrics["quality", "sdk"], metrics["quality", "judge"]
    assert (own["n"], own["mean"], own["pass_rate"]) == (3, 0.6, 2 / 3)
    assert own["pass_rate_ci"] == pytest.approx({"low": 0.2077, "high": 0.9385}, abs=1e-4)
    assert [each["start"] for each in own["series"]] == [b["start"] for b in health["traffic"]]
    assert [(each["n"], each["mean"]) for each in own["series"] if each["n"]] == [
        (2, 0.55),
        (1, 0.7),
    ]
    assert (judged["n"], judged["n_error"], judged["n_skipped"]) == (0, 1, 1)
    assert (judged["mean"], judged["pass_rate_ci"]) == (None, None)
    assert health["n_needs_review"] == 2
    assert tracing.get("/monitoring")["metrics"] == []


def test_each_version_has_its_own_scores_and_intervals(tracing, ids):
    first, second = tracing.get("/monitoring/versions", **DAY)["versions"]
    assert by_key(first["metrics"])["quality", "sdk"]["pass_rate"] == 0.5
    assert [metric["mean"] for metric in second["metrics"]] == [None, 0.7]
    assert first["error_rate_ci"] == pytest.approx({"low": 0, "high": 0.6576}, abs=1e-4)
    narrowed = tracing.get("/monitoring", version="2", **DAY)
    assert (by_key(narrowed["metrics"])["quality", "sdk"]["n"], narrowed["n_needs_review"]) == (
        1,
        1,
    )


def test_a_score_counts_where_it_was_written_until_its_trace_comes(tracing):
    trace_id = new_trace_id()
    tracing.send()
    post_scores(tracing, (trace_id, "thumbs", 1))
    assert tracing.get("/monitoring")["metrics"][0]["n"] == 1
    assert tracing.get("/monitoring", version="1")["metrics"] == []
    tracing.send(span(trace_id))
    assert tracing.get("/monitoring")["metrics"] == []
    assert tracing.get("/monitoring", **DAY)["metrics"][0]["n"] == 1


def test_each_number_leads_to_its_rows(tracing, ids):
    _good, bad, later, bound = ids
    assert set(tracing.found(failed_score="quality")) == {bad, bound}
    assert tracing.found(failed_score="quality", production_only=True) == [bad]
    assert tracing.found(failed_score="quality", score_source="judge") == []
    assert tracing.found(failed_score="thumbs", search="toast") == [bad]
    assert tracing.found(failed_score="thumbs", search="kettle") == []
    assert tracing.found(needs_review=True, production_only=True) == [later, bad]
    assert tracing.request("/traces", score_source="sdk").status_code == 400
    row = tracing.get("/traces", failed_score="thumbs")["items"][0]
    assert [score["label"] for score in row["scores"]] == ["FAIL", "FAIL"]
    assert tracing.trace(bad)["scores"] == row["scores"]


def test_an_export_has_each_matching_trace_whole(tracing, ids):
    answer = tracing.request("/traces/export", version="1", production_only=True)
    assert answer.headers["content-type"] == "application/x-ndjson"
    lines = [json.loads(line) for line in answer.iter_lines()]
    assert lines == [tracing.trace(each) for each in sorted(ids[:2], reverse=True)]
    assert tracing.request("/traces/export", version="none").content == b""


def test_much_traffic_is_summed_paged_and_exported_in_full(tracing):
    failed = [new_trace_id() for _ in range(PROBED_TRACES + 1)]
    passed = new_trace_id()
    tracing.send(*(span(each, 1, {"input.value": "kettle"}) for each in [*failed, passed]))
    for start in range(0, len(failed), 500):
        post_scores(tracing, *((each, "quality", 0) for each in failed[start : start + 500]))
    post_scores(tracing, (passed, "quality", 1), (new_trace_id(), "quality", 1))
    health = tracing.get("/monitoring", **DAY)
    assert (health["metrics"][0]["n"], health["n_needs_review"]) == (len(failed) + 1, len(failed))
    assert tracing.get("/monitoring", since=DAY["since"])["metrics"][0]["n_passed"] == 2
    assert tracing.found(failed_score="quality", search=passed) == []
    assert tracing.found(needs_review=True, search="kettle") == sorted(failed, reverse=True)[:50]
    lines = tracing.request("/traces/export", failed_score="quality").iter_lines()
    assert [json.loads(line)["trace_id"] for line in lines] == sorted(failed, reverse=True)


def test_a_live_score_meets_a_filter_only_through_its_source_trace(tracing, database):
    trace_id = new_trace_id()
    tracing.send(span(trace_id), resource={"service.version": "1"})
    store_interaction(tracing, ("grounded", 1, "PASS"), created_at=START, source_trace_id=trace_id)
    store_interaction(tracing, ("grounded", 0, "FAIL"), created_at=START)
    whole, narrowed = (tracing.get("/monitoring", version=each, **DAY) for each in ("", "1"))
    assert (whole["metrics"][0]["mean"], whole["n_needs_review"]) == (0.5, 1)
    assert (narrowed["metrics"][0]["mean"], narrowed["n_needs_review"]) == (1, 0)
    assert tracing.get("/monitoring/versions", **DAY)["versions"][0]["metrics"][0]["n"] == 1
