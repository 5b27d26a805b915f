"""`opengrade check`, always pointed at the tests' own server."""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from opengrade_app.cli import app
from tests.offline import load_gsm8k
from tests.support import Server, run_opengrade

REGRESSION = "policy:\n  regression:\n"


@pytest.fixture
def check(server, tmp_path, monkeypatch):
    """Runs the command in this process, on a file with the text given."""
    monkeypatch.chdir(tmp_path)

    def run(text, *flags, **variables):
        (tmp_path / "opengrade.yaml").write_text(text)
        unset = {"OPENGRADE_API_KEY": None, "OPENGRADE_PROJECT": None}
        environment = unset | {"OPENGRADE_URL": server.url} | variables
        return CliRunner().invoke(app, ["check", *flags], env=environment, catch_exceptions=False)

    return run


@pytest.fixture
def lab(new_lab):
    lab = new_lab(10)
    lab.good = lab.experiment("good", right=[1] * 10)
    lab.bad = lab.experiment("bad", right=[0] * 10)
    lab.file = f"project: {lab.project['slug']}\nexperiment: good\nbaseline: bad\n{REGRESSION}"
    return lab


@pytest.fixture
def stand_in():
    """A loopback server that gives these answers in turn, and then the last one again."""
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answers.pop(0) if len(answers) > 1 else answers[0]
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_details):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{running.server_port}", answers
        running.shutdown()


def test_the_worse_model_exits_1_and_the_better_0(api, project, shared, server, tmp_path):
    load_gsm8k(api, project, shared)
    policy = tmp_path / "gate.yaml"
    policy.write_text(
        f"url: {server.url}\nproject: {project['slug']}\nbaseline: 175b_finetuning\n"
        "policy:\n  numeric_match: {min: 0.3}\n  regression: {max_delta: -0.05}\n"
    )

    worse = run_opengrade("check", "--policy", policy, "--experiment", "6b_finetuning")
    better = run_opengrade("check", "--policy", policy, "--experiment", "175b_verification")

    assert (worse.returncode, better.returncode) == (1, 0), worse.stderr
    assert "FAILED      regression.numeric_match  Worse on 660 paired items" in worse.stdout
    assert better.stdout.endswith("The gate passed: of 2 checks, 2 passed.\n")


def test_flags_win_over_variables_and_those_over_the_file(check, lab, server):
    assert check(lab.file).exit_code == 0
    assert check(lab.file, "--experiment", lab.bad, "--baseline", "good").exit_code == 1
    assert check(lab.file, OPENGRADE_PROJECT="no-such-project").exit_code == 2
    flags = ["--project", lab.project["id"], "--url", f"{server.url}/api/v1/"]
    assert check(lab.file, *flags, OPENGRADE_PROJECT="other", OPENGRADE_URL="wrong").exit_code == 0


def test_an_empty_flag_does_not_fall_back_to_the_file(check, lab):
    assert check(lab.file, "--experiment", "").exit_code == 2


def test_a_name_means_the_newest_experiment_and_is_read_as_typed(check, lab):
    lab.experiment("1.10", right=[1] * 10)
    lab.experiment("1.10", right=[0] * 10)
    found = check(f"project: {lab.project['slug']}\nexperiment: 1.10\nright: {{min: 5e-1}}")
    assert (found.exit_code, "Checked 1.10" in found.stdout) == (1, True)


def test_the_requests_own_body_is_a_valid_file(check, lab):
    body = {
        "experiment_id": lab.bad,
        "baseline_experiment_id": lab.good,
        "policy": {"regression": {}},
    }
    assert check(json.dumps(body)).exit_code == 1
    assert check(json.dumps(body | {"project_id": lab.project["id"]})).exit_code == 1


def test_a_project_can_be_given_by_name(check, api):
    api.post("/projects", json={"name": "Support / Bot", "slug": "by-name"})
    found = check(f"project: Support / Bot\nexperiment: absent\n{REGRESSION}")
    assert "no experiment named 'absent'" in found.stderr


def test_an_alias_is_a_baseline_once_it_is_promoted(check, lab):
    missing = check(lab.file, "--baseline", "alias:main")
    assert (missing.exit_code, "promoted to alias:main" in missing.stdout) == (1, True)
    path = f"/projects/{lab.project['id']}/experiment-aliases/main"
    lab.call("PUT", path, {"experiment_id": lab.bad})
    assert check(lab.file, "--baseline", "alias:main").exit_code == 0


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "must name an experiment"),
        ("policy: [", "not valid YAML"),
        ("policy: !!python/name:os.getcwd", "not valid YAML"),
        ("experiment: good\npolicy:\n", "no rules"),
        (REGRESSION, "Name the experiment"),
        (f"experiment: good\n{REGRESSION}", "Name the project"),
        (f"experiment: [a, b]\n{REGRESSION}", "one line of text"),
        (f"experiment: a\nexperiment_id: b\n{REGRESSION}", "two different values"),
        (f"{REGRESSION}right: {{min: 0.8}}", "unknown key 'right'"),
        ("basline: main\nregression:", "unknown key 'basline'"),
        ("policy:\n  x: {min: 1}\n  x: {max: 1}", "second is on line 3"),
        ("policy:\n  x: {min: .nan}", "finite numbers"),
        ("policy: &loop\n  x: *loop", "finite numbers"),
        ("PROJECT\nexperiment: good\npolicy:\n  latency:", "policy.latency: The rule needs"),
        (f"PROJECT\nexperiment: good\n{REGRESSION}", "'baseline:'"),
        (f"PROJECT\nexperiment: good\nbaseline: typo\n{REGRESSION}", "named 'typo'"),
    ],
)
def test_bad_configuration_exits_2_with_one_line(check, lab, text, advice):
    found = check(text.replace("PROJECT", f"project: {lab.project['slug']}"))
    assert (found.exit_code, found.stderr.count("\n")) == (2, 1)
    assert advice in found.stderr


def test_a_missing_file_or_malformed_url_exits_2(check, lab):
    assert check(lab.file, "--policy", "absent.yaml").exit_code == 2
    assert check(lab.file, "--url", "localhost:1").exit_code == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(check, lab, tmp_path, encoding):
    (tmp_path / "saved.yaml").write_text(lab.file, encoding=encoding, newline="\r\n")
    assert check("", "--policy", "saved.yaml").exit_code == 0


def test_no_server_exits_3_and_replaces_an_earlier_report(check, lab, tmp_path):
    reports = ["--json", "out/r.json", "--junit", "out/r.xml", "--markdown", "out/r.md"]
    assert check(lab.file, *reports).exit_code == 0
    assert json.loads((tmp_path / "out/r.json").read_text())["status"] == "passed"
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://user:hunter2@127.0.0.1:{silent.getsockname()[1]}"
        found = check(lab.file, "--url", url, *reports)

    assert (found.exit_code, "hunter2" in found.output) == (3, False)
    assert json.loads((tmp_path / "out/r.json").read_text())["status"] == "error"
    assert ElementTree.parse(tmp_path / "out/r.xml").find("testsuite").get("errors") == "1"
    assert "could not run" in (tmp_path / "out/r.md").read_text()


@pytest.mark.parametrize(
    "answer", [(200, "<html>"), (200, "{}"), (404, "Not here"), (500, '{"detail": "Broken."}')]
)
def test_a_failing_or_foreign_server_exits_3(check, lab, stand_in, answer):
    url, answers = stand_in
    answers.append(answer)
    assert check(lab.file, "--url", url).exit_code == 3


def test_a_busy_server_is_asked_again(check, lab, stand_in):
    url, answers = stand_in
    answers += [(503, '{"detail": "Busy."}'), (400, '{"detail": "The second answer."}')]
    assert "The second answer." in check(lab.file, "--url", url).stderr


def test_a_report_that_cannot_be_written_exits_3(check, lab):
    assert check(lab.file, "--json", "opengrade.yaml/report.json").exit_code == 3


def test_the_api_key_is_sent(check, tmp_path_factory):
    key, text = "a-long-enough-test-key", f"project: absent\nexperiment: a\n{REGRESSION}"
    with Server(tmp_path_factory.mktemp("locked"), "--no-ui", OPENGRADE_API_KEY=key) as locked:
        refused = check(text, OPENGRADE_URL=locked.url)
        admitted = check(text, OPENGRADE_URL=locked.url, OPENGRADE_API_KEY=f"{key}\n")
    assert (refused.exit_code, "OPENGRADE_API_KEY" in refused.stderr) == (2, True)
    assert "no project" in admitted.stderr


def test_the_command_loads_none_of_the_servers_slow_libraries():
    code = (
        "import sys, opengrade_app.cli, opengrade.gate, opengrade.reports;"
        "print(*{'fastapi', 'numpy', 'reflex', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
