"""Which server and project to use: what `init` was given, else the environment's."""

import os
import re
import unicodedata

_given: dict[str, str] = {}


def remember(**settings: str | None) -> None:
    _given.clear()
    _given.update({name: value for name, value in settings.items() if value})


def setting(name: str) -> str | None:
    return _given.get(name) or os.environ.get(f"OPENGRADE_{name.upper()}") or None


def project_name() -> str:
    return setting("project") or "default"


def slug_of(project: str) -> str:
    """The slug that the server gives a project of this name. An ingest key cannot look it up."""
    letters = unicodedata.normalize("NFKC", project).lower()
    spaced = (c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in letters)
    return re.sub(" +", "-", "".join(spaced).strip())[:200].rstrip("-")
