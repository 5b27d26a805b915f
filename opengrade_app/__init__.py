"""The OpenGrade server: the models and logic that the UI and the API share."""

from pathlib import Path

__version__ = "0.1.0"

# The checkout, or site-packages: the folder that holds `api`, `pages`, `state` and `migrations`.
ROOT = Path(__file__).resolve().parent.parent
