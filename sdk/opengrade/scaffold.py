"""The files that `opengrade init` writes."""

import json
from importlib import resources
from pathlib import Path
from string import Template

from opengrade.errors import BadConfiguration, CouldNotRun
from opengrade.settings import slug_of

FILES = ("opengrade.yaml", "evals/task.py", "evals/cases.csv")


def write_example(folder: Path, project: str | None) -> list[Path]:
    """Write all of the files or, if one of them exists, none."""
    targets = [folder / name for name in FILES]
    if taken := [str(path) for path in targets if path.exists() or path.is_symlink()]:
        raise BadConfiguration(
            f"Nothing was written, because these exist: {', '.join(taken)}. "
            "Move them, or name another folder."
        )
    name = json.dumps(project or slug_of(folder.resolve().name) or "default", ensure_ascii=False)
    try:
        (folder / "evals").mkdir(parents=True, exist_ok=True)
        for path in targets:
            text = (resources.files("opengrade") / "example" / path.name).read_text("utf-8")
            with path.open("x", encoding="utf-8") as file:
                file.write(Template(text).safe_substitute(project=name))
    except OSError as error:
        raise CouldNotRun(f"Cannot write {error.filename}: {error.strerror}.") from None
    return targets
