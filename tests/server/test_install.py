"""OpenGrade runs from any directory once installed, with neither the checkout nor Node."""

import os
import subprocess
import sys

import httpx
import pytest

from opengrade_app import ROOT
from tests.support import Server

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_copy_serves_everything(tmp_path, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    programs = tmp_path / "env" / "bin"
    target = f"git+file://{ROOT}"
    if source == "wheel":
        build = ["wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, ROOT]
        subprocess.run([programs / "pip", *build], check=True)
        target = next(tmp_path.glob("*.whl"))
    subprocess.run([programs / "pip", "install", "--quiet", target], check=True)
    for own_package in ("api", "pages", "state"):
        (tmp_path / own_package).mkdir()
        (tmp_path / own_package / "__init__.py").write_text("raise SystemExit('not ours')")

    installed = Server(tmp_path, command="demo", program=programs / "opengrade", PATH=os.defpath)
    with installed, httpx.Client(base_url=installed.url, trust_env=False) as client:
        installed.wait_for_output("/projects/demo")
        assert "/assets/" in client.get("/projects/demo/production").raise_for_status().text
        assert client.get("/docs/swagger-ui-bundle.js").status_code == 200
        assert client.get("/api/v1/projects/demo/traces").json()["items"]
    assert "Compiling" not in installed.output
