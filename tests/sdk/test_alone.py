"""sdk/ installed by itself, as in a user's application."""

import subprocess
import sys

import pytest

from opengrade_app import ROOT
from tests.support import clean_environment

pytestmark = pytest.mark.slow

TRACING = """
import importlib.resources, importlib.util, opengrade
assert not any(map(importlib.util.find_spec, ["opengrade_app", "api", "numpy", "fastapi"]))
assert (importlib.resources.files("opengrade") / "py.typed").is_file()
opengrade.trace(lambda: 1)()
"""
DATAFRAMES = """
import opengrade, pandas, polars
columns = {"question": ["a", "b"], "expected_answer": ["A", None], "weight": [0.5, float("nan")]}
frame = pandas.DataFrame(columns)
for each in (frame, frame.convert_dtypes(), polars.DataFrame(columns)):
    opengrade.evaluate(each, str.upper, "exact_match")
"""


@pytest.fixture
def run(server, project, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    variables = clean_environment(OPENGRADE_URL=server.url, OPENGRADE_PROJECT=project["slug"])

    def program(name, *arguments):
        command = [tmp_path / "env" / "bin" / name, *arguments]
        subprocess.run(command, cwd=tmp_path, env=variables, check=True)

    program("pip", "install", "--quiet", ROOT / "sdk")
    return program


def test_it_traces_evaluates_and_gates_without_the_servers_code(run, client, project):
    run("opengrade", "init")
    run("opengrade", "evaluate", "--promote", "main")
    run("opengrade", "evaluate")
    run("opengrade", "check")
    run("python", "-c", TRACING)
    assert client.traces.monitoring(project["id"])["n_traces"] == 1


def test_dataframes_with_empty_cells_are_one_dataset(run, client, project):
    run("pip", "install", "--quiet", "pandas", "polars")
    run("python", "-c", DATAFRAMES)

    [dataset] = client.datasets.list(project["id"])
    items = client.datasets.items(dataset["id"])
    found = [(item["input"], item["expected_output"], item["metadata"]) for item in items]
    assert found == [("a", "A", {"weight": 0.5}), ("b", None, {})]
