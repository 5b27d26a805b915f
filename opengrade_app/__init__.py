"""The OpenGrade server: the models and logic that the UI and the API share."""

import importlib
from pathlib import Path

__version__ = "0.1.0"

# The checkout, or site-packages: the folder that holds `api`, `pages`, `state` and `migrations`.
ROOT = Path(__file__).resolve().parent.parent


def import_from_features(module: str) -> None:
    """Import the module of this name, such as `models`, from every feature that has one."""
    for found in sorted(Path(__file__).parent.glob(f"*/{module}.py")):
        importlib.import_module(f"opengrade_app.{found.parent.name}.{module}")
