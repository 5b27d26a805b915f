"""`opengrade init` and `opengrade evaluate`, run as the real command."""

import json
import signal
import socket
import subprocess
from xml.etree import ElementTree

import pytest

from opengrade_app import ROOT
from tests.support import OPENGRADE, clean_environment, run_opengrade, wait_for


@pytest.fixture
def command(server, tmp_path):
    return lambda *arguments: run_opengrade(*arguments, cwd=tmp_path, OPENGRADE_URL=server.url)


@pytest.fixture
def write(tmp_path, project):
    """Writes a config with these lines, a dataset, and any other files."""

    def run(lines, files):
        config = (
            f"project: {project['slug']}\ndataset: cases.csv\npolicy:\n  contains: {{min: 1}}\n"
        )
        config += lines if "metrics:" in lines else f"{lines}\nmetrics: [contains]"
        everything = {"opengrade.yaml": config, "cases.csv": "input,expected\na,ours\n"} | files
        for name, text in everything.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return run


def test_from_init_to_a_caught_regression(command, client, project, tmp_path):
    assert command("init", "--project", project["slug"]).returncode == 0
    unpromoted = command("evaluate")
    assert (unpromoted.returncode, "--promote main" in unpromoted.stdout) == (1, True)
    first = command("evaluate", "--promote", "main", "--version", "v1")
    assert (first.returncode, first.stderr) == (0, "")
    assert command("check").returncode == 0
    assert command("evaluate", "--promote", "main", "--version", "v2").returncode == 0
    assert "Checked ci (v2) against ci (v1)" in command("check").stdout

    task = tmp_path / "evals" / "task.py"
    task.write_text(task.read_text().replace(', "refund"', ""))
    reports = ["--json", "r.json", "--junit", "r.xml", "--markdown", "r.md"]
    worse = command("evaluate", "--promote", "main", *reports)

    assert (worse.returncode, command("check").returncode) == (1, 1)
    assert "PASS -> FAIL: How long does a refund take?" in worse.stdout
    assert client.experiments.find(project["id"], "alias:main")["version"] == "v2"
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["status"], report["url"] in worse.stdout) == ("failed", True)
    assert ElementTree.parse(tmp_path / "r.xml").find("testsuite").get("failures") == "2"
    assert report["url"] in (tmp_path / "r.md").read_text()


def test_init_names_the_project_for_the_folder_and_overwrites_nothing(command, tmp_path):
    assert command("init", "My App").returncode == 0
    config, cases = tmp_path / "My App/opengrade.yaml", tmp_path / "My App/evals/cases.csv"
    assert config.read_text().startswith('project: "my-app"\n')
    config.unlink()
    cases.write_text("mine")

    again = command("init", "My App")
    assert (again.returncode, config.exists(), cases.read_text()) == (2, False, "mine")


ANSWER = "def answer(text):\n    return WORD\n"


@pytest.mark.parametrize(
    ("task", "files"),
    [
        ("api.chat:answer", {"api/chat.py": f"from pages.words import WORD\n{ANSWER}"}),
        ("api/projects.py:answer", {"api/projects.py": f"from .words import WORD\n{ANSWER}"}),
        ("my-evals/run.py:answer", {"my-evals/run.py": f"from near import WORD\n{ANSWER}"}),
        ("src/bot/run.py:answer", {"src/bot/run.py": f"from bot import WORD\n{ANSWER}"}),
        ("json.py:answer", {"json.py": f"from api.words import WORD\n{ANSWER}"}),
    ],
)
def test_the_task_comes_from_the_users_folder(write, server, tmp_path, task, files):
    words = ["api/words.py", "pages/words.py", "my-evals/near.py", "src/bot/__init__.py"]
    write(f"task: {task}", dict.fromkeys(words, "WORD = 'ours'") | files)
    config = tmp_path / "opengrade.yaml"
    done = run_opengrade("evaluate", "--policy", config, cwd=ROOT, OPENGRADE_URL=server.url)
    assert done.returncode == 0, done.stderr + done.stdout


def test_what_the_application_does_on_import_reaches_no_production(command, write, relay, stored):
    application = f"""
import opengrade
opengrade.init("production", url="{relay.url}")

@opengrade.trace
def answer(text):
    return "ours"

answer("warm up")
"""
    write("task: app.py:answer\nrepeats: 2\nparams: {day: 2025-01-02}", {"app.py": application})
    assert command("evaluate").returncode == 0
    assert ([trace["n_spans"] for trace in stored()], relay.requests) == ([2, 2], [])


@pytest.mark.parametrize(
    ("lines", "code", "advice"),
    [
        ("", "", "needs a 'task:'"),
        ("task: app", "", "app.py:answer"),
        ("task: absent.py:answer", "", "There is no file"),
        ("task: app.py:answer", "", "no function 'answer'"),
        ("task: app.py:answer", "\nimport absent", "'absent' (line 2 of app.py)"),
        ("task: app.py:answer", "raise SystemExit(0)", "SystemExit"),
        ("task: app.py:answer\nmetrics: contains", ANSWER, "must be a list"),
        ("task: app.py:answer\nrepeat: 2", ANSWER, "unknown key 'repeat'"),
    ],
)
def test_bad_configuration_exits_2_with_one_line(command, write, lines, code, advice):
    write(lines, {"app.py": code})
    done = command("evaluate")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert advice in done.stderr


def test_no_server_exits_3(command, write):
    write("task: app.py:answer", {"app.py": ANSWER})
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert (
            command("evaluate", "--url", f"http://127.0.0.1:{silent.getsockname()[1]}").returncode
            == 3
        )


def test_ctrl_c_does_not_wait_for_the_task(write, server, client, project, tmp_path):
    hang = "import time\ndef answer(text):\n    open('started', 'w').close()\n    time.sleep(600)"
    write("task: app.py:answer", {"app.py": hang})
    with subprocess.Popen(
        [OPENGRADE, "evaluate", "--json", "r.json"],
        cwd=tmp_path,
        env=clean_environment(OPENGRADE_URL=server.url),
    ) as running:
        wait_for((tmp_path / "started").exists)
        running.send_signal(signal.SIGINT)
        assert running.wait(60) == 3
    assert json.loads((tmp_path / "r.json").read_text())["status"] == "error"
    assert client.experiments.list(project["id"])[0]["status"] == "cancelled"
