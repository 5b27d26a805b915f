import re
import socket
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from opengrade_app.demo.helpdesk.content import load_articles, load_questions
from tests.support import Server

KEY = "a-key-for-the-demo-test"
COMPARISON = r"/projects/demo/experiments/compare\?baseline=(\S+)&candidate=(\S+)\n"


class Demo:
    """`opengrade demo` on a server that asks for a key."""

    def __init__(self, folder, **variables):
        self.server = Server(folder, "--no-ui", command="demo", OPENGRADE_API_KEY=KEY, **variables)

    def start(self):
        self.server.start()
        self.server.wait_for_output(f"{COMPARISON}|Traceback|demo stopped")
        printed = re.search(COMPARISON, self.server.output)
        assert printed, self.server.output
        self.baseline, self.candidate = printed.groups()

    def get(self, path, **query):
        url, headers = f"{self.server.url}/api/v1{path}", {"Authorization": f"Bearer {KEY}"}
        answer = httpx.get(url, params=query or None, headers=headers, trust_env=False)
        return answer.raise_for_status().json()

    def production(self, report, **query):
        since = (datetime.now(UTC) - timedelta(days=8)).isoformat()
        return self.get(f"/projects/demo/{report}", since=since, **query)


@pytest.fixture(scope="module")
def elsewhere():
    """Stands for a collector or proxy that the user's shell is set up for."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


@pytest.fixture(scope="module")
def demo(tmp_path_factory, elsewhere):
    other = f"http://127.0.0.1:{elsewhere.getsockname()[1]}"
    running = Demo(
        tmp_path_factory.mktemp("demo"),
        OTEL_EXPORTER_OTLP_ENDPOINT=other,
        OTEL_SDK_DISABLED="true",
        OPENGRADE_URL=other,
        http_proxy=other,
        no_proxy="",
    )
    try:
        running.start()
        yield running
    finally:
        running.server.stop()


def test_every_expected_answer_is_in_its_article():
    texts = {article.id: article.text for article in load_articles()}
    for row in load_questions():
        sources = [texts[id] for id in row["expected_doc_ids"].split("|")]
        assert row["expected_answer"] in sources[0]


def test_demo_talks_only_to_its_own_server(demo, elsewhere):
    assert f"{demo.server.url}/projects/demo\n" in demo.server.output
    assert "/projects/demo/production?range=7d\n" in demo.server.output
    elsewhere.setblocking(False)
    with pytest.raises(BlockingIOError):
        elsewhere.accept()


@pytest.mark.parametrize("version", ["1.0.0", "1.1.0"])
def test_each_release_has_traffic_and_failures(demo, version):
    totals = demo.production("monitoring", version=version)
    assert totals["n_traces"] > 200
    assert 0 < totals["n_errors"] < totals["n_traces"] / 5
    assert totals["total_tokens"] > 0


def test_one_alert_fires_and_the_other_is_quiet(demo):
    assert [rule["state"] for rule in demo.get("/projects/demo/alert-rules")] == ["firing", "ok"]


def test_scores_follow_from_the_stored_answers(demo):
    for experiment in (demo.baseline, demo.candidate):
        dataset = demo.get(f"/datasets/{demo.get(f'/experiments/{experiment}')['dataset_id']}")
        expected = {item["id"]: item["expected_output"].lower() for item in dataset["items"]}
        outputs = demo.get(f"/experiments/{experiment}/outputs")
        right = [
            expected[output["dataset_item_id"]] in (output["actual_output"] or "").lower()
            for output in outputs
        ]
        rows = demo.get(f"/experiments/{experiment}/summary")["evaluators"]
        means = {row["evaluator_name"]: row["mean_score"] for row in rows}
        assert [row["n_scored"] for row in rows] == [60] * 4
        assert means["correct_answer"] == pytest.approx(sum(right) / 60)

        trace = demo.get(f"/projects/demo/traces/{outputs[0]['trace_id']}")
        assert {span["kind"] for span in trace["spans"]} == {"CHAIN", "RETRIEVER", "LLM"}


def test_new_release_answers_better_and_takes_more_tokens(demo):
    assert demo.get(f"/experiments/{demo.candidate}")["baseline_experiment_id"] == demo.baseline
    rows = demo.get(f"/experiments/{demo.candidate}/compare/{demo.baseline}")["metrics"]
    statuses = {(row["evaluator_name"], row["status"]) for row in rows}
    assert {("correct_answer", "improved"), ("token_budget", "regression")} <= statuses


def test_each_experiment_has_its_app_config_and_the_metrics_set(demo):
    configs = demo.get("/projects/demo/app-configs", name="Help desk")
    [checks] = demo.get("/projects/demo/metrics-sets", name="Release checks")
    for experiment, config in zip((demo.baseline, demo.candidate), configs, strict=True):
        pinned = {"app_config_id": config["id"], "metrics_set_id": checks["id"]}
        assert pinned.items() <= demo.get(f"/experiments/{experiment}").items()


def test_second_run_adds_nothing(demo):
    def everything():
        totals = demo.production("monitoring")
        return (
            [
                demo.get(f"/projects/demo/{each}")
                for each in ("datasets", "experiments", "evaluators", "app-configs", "metrics-sets")
            ],
            demo.get(f"/experiments/{demo.candidate}/runs"),
            # A sum's last digit depends on the order in which the rows are read.
            [
                row | {"mean": round(row["mean"], 9)}
                for row in demo.production("trace-scores/summary")["rows"]
            ],
            demo.get("/projects/demo/alert-events"),
            [totals[figure] for figure in ("n_traces", "n_errors", "total_tokens", "latency")],
        )

    before = everything()
    assert demo.server.stop() == 0
    demo.start()
    assert everything() == before
