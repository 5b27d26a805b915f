"""`opengrade.evaluate` against the real server."""

import asyncio
import collections
import itertools
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import opengrade
from opengrade.errors import BadConfiguration, CouldNotRun
from tests.support import wait_for

pytestmark = pytest.mark.usefixtures("connected")

ROWS = [{"input": letter, "expected_output": letter.upper()} for letter in "abcdefghij"]


def shout(text):
    return text.upper()


def outputs_of(client, result, field="actual_output"):
    return [output[field] for output in client.experiments.outputs(result.experiment_id)]


def test_from_a_function_to_a_comparison(client, project, server):
    before = opengrade.evaluate(ROWS, shout, ["exact_match"], params={"temperature": 0.2})
    after = opengrade.evaluate(
        ROWS, lambda text: text + "?", "exact_match", baseline=before, name="new"
    )

    assert (before.name, before.scores["exact_match"].mean_score) == ("shout", 1)
    assert client.experiments.get(before.experiment_id)["model_config"] == {"temperature": 0.2}
    assert [row["status"] for row in after.comparison["metrics"]] == ["regression"]
    pages = f"{server.url}/projects/{project['slug']}/experiments"
    assert after.url == f"{pages}/{after.experiment_id}"
    assert after.compare_url == (
        f"{pages}/compare?baseline={before.experiment_id}&candidate={after.experiment_id}"
    )
    assert "exact_match  0.000  0.0%    10 of 10  -1.000 (-1.000 to " in repr(after)
    assert str(after).endswith(after.compare_url)
    with pytest.raises(BadConfiguration, match="policy"):
        assert after.passed


def test_a_task_that_fails_costs_only_its_item(client):
    def task(text):
        if text == "a":
            raise KeyError("no such \ud800")
        if text == "b":
            sys.exit(0)
        return None if text == "c" else text.upper()

    length = opengrade.metric(
        lambda output: len(output) + 5, name="length", direction="lower", worst=2, threshold=9
    )
    result = opengrade.evaluate(ROWS, task, ["exact_match", length])

    errors = ["KeyError: 'no such \\ud800'", "SystemExit: 0", "NoOutput: The task returned None."]
    assert outputs_of(client, result, "error")[:4] == [*errors, None]
    assert result.errors == dict.fromkeys(errors, 1)
    assert result.experiment_metrics["opengrade.error_rate"] == 0.3
    assert result.scores["exact_match"].mean_score == pytest.approx(0.7)
    assert (result.scores["length"].mean_score, result.scores["length"].pass_rate) == (6, 0.7)
    assert "The task failed in 3 of 10 runs" in str(result)


def test_a_metrics_failure_is_never_a_score(client):
    @opengrade.metric(threshold=0.5)
    async def mixed(input):
        special = {"a": float("nan"), "b": "0.9", "c": None, "d": opengrade.Score(0.25, "why")}
        return 1 / 0 if input == "e" else special.get(input, True)

    result = opengrade.evaluate(ROWS, shout, mixed)

    [run] = client.experiments.runs(result.experiment_id)
    rows = client.experiments.results(run["id"])
    assert [row["label"] for row in rows[:6]] == [
        "ERROR",
        "ERROR",
        "SKIPPED",
        "FAIL",
        "ERROR",
        "PASS",
    ]
    assert (rows[3]["explanation"], rows[4]["score"]) == ("why", None)
    assert "ZeroDivisionError" in rows[4]["explanation"]
    assert result.scores["mixed"].mean_score == 5.25 / 6
    assert "6 of 10, 3 errors, 1 skipped" in str(result)


def test_a_failed_task_gives_no_mean_to_a_metric_of_verdicts_alone():
    def polite(output):
        return opengrade.Score(None, label="PASS")

    result = opengrade.evaluate(
        ROWS, lambda text: None if text == "a" else text, polite, policy={"polite": {"min": 0.9}}
    )
    assert (result.scores["polite"].mean_score, result.scores["polite"].pass_rate) == (None, 0.9)
    assert result.gate.passed


def test_a_metrics_version_decides_whether_it_compares():
    def run(function, version, **options):
        return opengrade.evaluate(
            ROWS, shout, opengrade.metric(function, name="m", version=version), **options
        )

    first = run(lambda: 1, 1)
    statuses = [
        run(lambda output: len(output), version, baseline=first).comparison["metrics"][0]["status"]
        for version in (1, 2)
    ]
    assert statuses == ["unchanged", "config_mismatch"]


def test_every_sort_of_server_metric(client, project):
    client.evaluators.create(project["id"], "quick", {"kind": "latency", "max_ms": 60_000})
    entries = [{"kind": "contains"}, {"kind": "mrr", "enabled": False}]
    client.metrics_sets.create(project["id"], "basics", entries)
    metrics = ["quick", {"kind": "regex", "name": "early", "pattern": "[A-C]"}]

    result = opengrade.evaluate(ROWS, shout, metrics, metrics_set="basics")

    means = {name: score.mean_score for name, score in result.scores.items()}
    assert means == {"quick": 1, "early": pytest.approx(0.3), "contains": 1}


def test_a_judge_grades_with_the_servers_model(model):
    examples = [{"output": "yo", "level": 1}]
    judge = opengrade.LlmJudge(
        "polite", "It is polite.", levels={5: "warm"}, examples=examples, model="m", threshold=0.8
    )
    model.queue({"reasoning": "A little flat.", "level": 4})

    score = opengrade.evaluate(["hello"], shout, judge).scores["polite"]

    [call] = model.calls
    assert (score.mean_score, score.pass_rate) == (0.75, 0)
    assert (call.body["model"], call.data) == ("m", {"input": "hello", "output": "HELLO"})
    assert all(words in call.system for words in ("It is polite.", "5: warm", "yo"))


def test_a_task_and_metrics_get_what_they_name_and_cannot_spoil_it(client):
    seen = []

    def task(question, metadata, context="none"):
        question["turns"].append("spoilt")
        answer = {
            "turns": len(question["turns"]),
            "topic": metadata.pop("topic"),
            "context": context,
        }
        return opengrade.Output(answer, documents=[{"id": 1, "text": "t"}], cost_usd=0.5)

    def spy(**everything):
        seen.append(everything)
        return True

    rows = [{"question": {"turns": []}, "topic": "tea", "expected_doc_ids": ["1"]}]
    result = opengrade.evaluate(rows, task, [spy, "hit_at_k", "cost"], repeats=2)

    assert outputs_of(client, result) == [{"turns": 1, "topic": "tea", "context": "none"}] * 2
    assert (seen[1]["input"], seen[1]["metadata"]["topic"]) == ({"turns": []}, "tea")
    assert seen[1]["documents"][0]["text"] == "t"
    assert (result.scores["hit_at_k"].mean_score, result.scores["cost"].mean_score) == (1, 0)


def test_repeats_show_flaky_items():
    calls = collections.Counter()

    def task(text):
        calls[text] += 1
        return "?" if text == "a" and calls[text] == 2 else text.upper()

    result = opengrade.evaluate(ROWS, task, "exact_match", repeats=3, concurrency=1)
    assert (set(calls.values()), result.scores["exact_match"].n_flaky) == ({3}, 1)


def test_items_run_side_by_side_up_to_the_concurrency():
    barrier, threads = threading.Barrier(5, timeout=30), set()

    def task(text):
        threads.add(threading.get_ident())
        barrier.wait()
        return text

    assert opengrade.evaluate(ROWS, task, "contains", concurrency=5).n_failed == 0
    assert len(threads) == 5


def test_with_a_concurrency_of_one_the_task_stays_on_this_thread():
    database = sqlite3.connect(":memory:")

    def task(text):
        return database.execute("select upper(?)", [text]).fetchone()[0]

    assert opengrade.evaluate(ROWS, task, "exact_match", concurrency=1).n_failed == 0
    database.close()


def test_async_tasks_share_one_loop_also_inside_a_running_one():
    loops, barrier = set(), asyncio.Barrier(5)

    async def task(text):
        loops.add(asyncio.get_running_loop())
        await barrier.wait()
        return text.upper()

    async def notebook():
        return opengrade.evaluate(ROWS, task, "exact_match", concurrency=5, timeout=30)

    results = [asyncio.run(notebook()), asyncio.run(notebook())]
    assert [result.scores["exact_match"].mean_score for result in results] == [1, 1]
    assert len(loops) == 1


def test_aevaluate_runs_tasks_on_the_callers_loop_and_can_be_cancelled(client, project):
    async def main():
        ours, started = asyncio.get_running_loop(), asyncio.Event()

        async def task(text):
            return text.upper() if asyncio.get_running_loop() is ours else "elsewhere"

        async def hang(_text):
            started.set()
            await asyncio.Event().wait()

        result = await opengrade.aevaluate(ROWS, task, "exact_match")
        hanging = asyncio.ensure_future(opengrade.aevaluate(ROWS, hang, "exact_match"))
        await started.wait()
        hanging.cancel()
        return result

    assert asyncio.run(main()).scores["exact_match"].mean_score == 1
    assert client.experiments.find(project["id"], "hang")["status"] == "cancelled"


def test_streams_are_read_to_their_end(client):
    def stream(text):
        yield from (text, "!")

    async def stream_async(text):
        yield text
        yield "!"

    for task in (stream, opengrade.trace(stream_async)):
        assert outputs_of(client, opengrade.evaluate(["hi"], task, "contains")) == ["hi!"]


@pytest.mark.parametrize("is_async", [False, True])
def test_a_task_that_hangs_times_out(is_async):
    released = threading.Event()

    def task(text):
        if text == "a":
            return asyncio.Event().wait() if is_async else released.wait()
        return text

    result = opengrade.evaluate(ROWS, task, "contains", timeout=1)
    released.set()
    assert result.errors == {"TimeoutError: It took more than 1 seconds.": 1}
    assert result.experiment_metrics["opengrade.latency_p95_ms"] > 500
    assert result.experiment_metrics["opengrade.latency_p50_ms"] < 500


def test_each_output_has_its_trace_and_none_is_production(client, project, stored):
    @opengrade.trace(kind="retriever")
    def search(text):
        return [{"id": text, "text": "found"}]

    async def task(text):
        search(text)
        opengrade.log_score("inline", 1)
        opengrade.current_span().update(usage={"total_tokens": 12})
        with ThreadPoolExecutor(1) as pool:
            pool.submit(opengrade.trace(shout), text).result()
        return text

    rows = [{"input": "a", "expected_output": "A", "expected_doc_ids": "a"}]
    result = opengrade.evaluate(rows, task, "hit_at_k", repeats=2)

    traces = {trace["trace_id"]: trace for trace in stored()}
    for output in client.experiments.outputs(result.experiment_id):
        trace = traces[output["trace_id"]]
        assert (trace["dataset_item_id"], trace["repeat"]) == (
            output["dataset_item_id"],
            output["repeat"],
        )
        assert [span["name"] for span in trace["spans"]] == ["task", "search"]
        assert output["context"]["total_tokens"] == 12
        assert trace["spans"][0]["attributes"]["opengrade.expected_output"] == "A"
    assert [trace["experiment_id"] for trace in traces.values()] == [result.experiment_id] * 4
    assert client.traces.monitoring(project["id"])["n_traces"] == 0
    assert result.scores["hit_at_k"].mean_score == 1

    search("afterwards")
    assert stored()[-1]["experiment_id"] is None


def test_params_and_figures_are_logged_from_inside(client, caplog):
    def task(text):
        opengrade.log_params({"model": "m"})
        opengrade.log_metrics({"index/size": 3, "bad key": 1, "opengrade.error_rate": 1, "n": None})
        return text

    result = opengrade.evaluate(["a"], task, "contains", params={"k": 5})

    assert client.experiments.get(result.experiment_id)["model_config"] == {"k": 5, "model": "m"}
    own = {key: value for key, value in result.experiment_metrics.items() if "latency" not in key}
    assert own == {"index/size": 3, "opengrade.error_rate": 0}
    assert "'bad key'" in caplog.text


def test_the_git_revision_is_recorded_without_credentials(relay, client, tmp_path, monkeypatch):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], text=True).strip()

    def revision():
        result = opengrade.evaluate(["a"], shout, "contains", client=opengrade.Client(relay.url))
        experiment = client.experiments.get(result.experiment_id)
        return experiment["version"], experiment["git"]

    monkeypatch.chdir(tmp_path)
    git("init", "--initial-branch", "work")
    assert revision() == (None, None)
    (tmp_path / "app.py").write_text("1")
    git("add", ".")
    git("commit", "--message", "Start")
    git("remote", "add", "origin", "https://me:hunter2@example.com/app.git")
    (tmp_path / "app.py").write_text("2")

    commit, remote = git("rev-parse", "HEAD"), "https://example.com/app.git"
    expected = {"commit": commit, "branch": "work", "dirty": True, "remote_url": remote}
    assert revision() == (commit[:7], expected)
    assert not any(b"hunter2" in body for _method, _path, body in relay.requests)


def test_outputs_are_uploaded_as_it_goes_and_kept_after_ctrl_c(client, project):
    def uploaded():
        return client.experiments.outputs(client.experiments.find(project["id"], "task")["id"])

    def task(number):
        if number == 510:
            assert wait_for(uploaded)
            raise KeyboardInterrupt
        return "ok"

    with pytest.raises(KeyboardInterrupt):
        opengrade.evaluate(range(600), task, "contains", concurrency=1)
    # An item that had begun by the time of the interrupt may finish too.
    assert 510 <= len(uploaded()) < 600
    assert client.experiments.find(project["id"], "task")["status"] == "cancelled"


@pytest.mark.parametrize("was_done", [False, True])
def test_an_outage_during_the_run_loses_and_doubles_nothing(relay, client, was_done):
    tries = collections.defaultdict(itertools.count)
    faulty = ("/outputs", "/v1/traces", "/evaluate?wait=false", "/metrics")
    relay.fault = lambda _method, path: path.endswith(faulty) and not next(tries[path]) and 502
    relay.forwards_faults = was_done

    result = opengrade.evaluate(ROWS, shout, "exact_match", client=opengrade.Client(relay.url))

    assert (
        len(tries),
        result.scores["exact_match"].n_scored,
        result.scores["exact_match"].mean_score,
    ) == (4, 10, 1)
    assert len(client.experiments.runs(result.experiment_id)) == 1


def test_a_server_that_stays_away_is_an_error(relay):
    relay.fault = lambda _method, path: path.endswith("/outputs") and 502
    with pytest.raises(CouldNotRun, match="502"):
        opengrade.evaluate(ROWS, shout, "exact_match", client=opengrade.Client(relay.url))


def contains(output):
    return True


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"metrics": []}, "at least one metric"),
        ({"metrics": ["exact_mach"]}, "built-in kind: exact_match"),
        ({"metrics": [{"kind": "regex", "patern": "x"}]}, "regex config"),
        ({"metrics": ["mrr", "mrr"]}, "Two metrics"),
        ({"metrics": [contains]}, "belongs to a server evaluator"),
        ({"metrics": [lambda output: 1]}, "Give the metric a name"),
        ({"metrics": [shout]}, "parameter 'text'"),
        ({"metrics": [7]}, "no metric"),
        ({"metrics_set": "absent"}, "no metrics set"),
        ({"task": lambda text, expected: expected}, "parameter 'expected'"),
        ({"task": lambda: "a"}, "take an item's input"),
        ({"task": "shout"}, "take an item's input"),
        ({"repeats": 101}, "from 1 to 100"),
        ({"concurrency": 0}, "whole number"),
        ({"timeout": 0}, "more than 0"),
        ({"baseline": "typo"}, "no experiment named"),
        ({"policy": {"regression": {}}}, "Name one"),
        ({"policy": {"regression": {"max_deltas": 1}}, "baseline": "alias:main"}, "max_deltas"),
        ({"promote": "main"}, "Give a policy"),
        ({"dataset": "absent"}, "no dataset named"),
        ({"dataset": "absent.csv"}, "Cannot read absent.csv"),
        ({"dataset": []}, "no rows"),
        ({"dataset": {"input": ["a"]}}, "list of rows"),
        ({"dataset": [{"input": "a"}, {"input": " "}]}, "Row 2: 'input' is empty"),
    ],
)
def test_a_slip_is_refused_before_anything_runs(client, project, arguments, advice):
    client.evaluators.create(project["id"], "contains", {"kind": "contains"})
    with pytest.raises(BadConfiguration, match=advice):
        opengrade.evaluate(**{"dataset": ROWS, "task": shout, "metrics": "exact_match"} | arguments)
    assert client.experiments.list(project["id"]) == client.datasets.list(project["id"]) == []
