"""Compiles the frontend into the wheel, so that an installed OpenGrade needs no Node."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class FrontendHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A checkout compiles when it first serves.
        if version == "editable":
            return
        # pip passes its build environment in PYTHONPATH, so that must be kept.
        paths = [self.root, str(Path(self.root, "sdk")), os.environ.get("PYTHONPATH")]
        subprocess.run(
            [sys.executable, "-m", "opengrade_app.server.frontend"],
            cwd=self.root,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))},
            check=True,
        )
