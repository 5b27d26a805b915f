"""The examples in the SDK's pages are run as they are written."""

import re
import shlex

import yaml

from opengrade_app import ROOT
from tests.support import run_opengrade


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_python_examples(script, client, project):
    done = script("\n".join(blocks("sdk.md", "python")))

    assert ("Promoted to main." in done.stdout, "OpenGrade:" in done.stderr) == (True, False)
    [found] = client.traces.search(project["id"], environment="staging")
    assert (found["name"], found["total_tokens"]) == ("support", 33)


def test_the_ci_file_with_the_workflows_command(server, project, tmp_path):
    config, workflow = blocks("ci.md", "yaml")
    steps = yaml.safe_load(workflow)["jobs"]["evaluate"]["steps"]
    [line] = (step["run"] for step in steps if step.get("run", "").startswith("opengrade"))
    run_opengrade("init", cwd=tmp_path)
    (tmp_path / "opengrade.yaml").write_text(config)

    for promote in ("--promote main", ""):
        arguments = shlex.split(line.replace("$PROMOTE", promote))[1:]
        done = run_opengrade(
            *arguments, cwd=tmp_path, OPENGRADE_URL=server.url, OPENGRADE_PROJECT=project["slug"]
        )
        assert done.returncode == 0, done.stderr
    assert "regression.one_word" in (tmp_path / "report.md").read_text()
