"""Loads the functions that `opengrade.yaml` names from the user's own folder."""

import functools
import importlib
import importlib.machinery
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from opengrade.errors import BadConfiguration
from opengrade.values import describe_error

# The server installs packages of these names, and many applications have folders named so too.
_SHARED_NAMES = ("api", "pages", "state", "migrations")


class _UsersPackages:
    """Python prefers any installed package to a folder that has no __init__.py."""

    @staticmethod
    def find_spec(name: str, *_details: Any) -> importlib.machinery.ModuleSpec | None:
        if name not in _SHARED_NAMES:
            return None
        places = [place for place in sys.path if not Path(place, "opengrade_app").is_dir()]
        return importlib.machinery.PathFinder.find_spec(name, places)


def load(reference: str, folder: Path) -> Any:
    """The function that `path/to/file.py:name` or `package.module:name` stands for."""
    place, _, attribute = (part.strip() for part in reference.rpartition(":"))
    if not place or not attribute:
        raise BadConfiguration(f"'{reference}' must name a file and a function, as app.py:answer.")
    if _UsersPackages not in sys.meta_path:
        sys.meta_path.insert(0, _UsersPackages)
    sys.path[:] = [str(folder), *(each for each in sys.path if each != str(folder))]
    if place.endswith(".py") and not (folder / place).is_file():
        raise BadConfiguration(f"There is no file {folder / place}.")
    try:
        is_file = place.endswith(".py")
        module = (
            _load_file((folder / place).resolve(), folder)
            if is_file
            else importlib.import_module(place)
        )
    # An exit code of the module's own choosing would be taken for the gate's.
    except (Exception, SystemExit) as error:
        raise BadConfiguration(f"Cannot load {place}: {_cause(error, folder)}") from error
    try:
        found = functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        found = None
    if not callable(found):
        raise BadConfiguration(f"{place} has no function '{attribute}'.")
    return found


def _load_file(path: Path, folder: Path) -> ModuleType:
    """Under its own name where it can be, so that relative imports work and it loads only once."""
    # Where its neighbours are found: its own folder, or the one above its outermost package.
    home = next(place for place in path.parents if not (place / "__init__.py").exists())
    if str(home) not in sys.path:
        # After the installed packages, which a file beside it must not hide.
        sys.path.append(str(home))
    root = folder if home == path.parent and path.is_relative_to(folder) else home
    name = ".".join(path.relative_to(root).with_suffix("").parts)
    if _file_of(name) != path:
        name = f"opengrade_task_{abs(hash(path))}"
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, path)
            assert spec and spec.loader
            sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
    return importlib.import_module(name)


def _file_of(name: str) -> Path | None:
    try:
        spec = importlib.util.find_spec(name)
    except (ModuleNotFoundError, ValueError):
        return None
    return Path(spec.origin).resolve() if spec and spec.origin else None


def _cause(error: BaseException, folder: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        f" (line {frame.lineno} of {Path(frame.filename).relative_to(folder)})"
        for frame in frames
        if Path(frame.filename).is_relative_to(folder) and "site-packages" not in frame.filename
    ]
    return describe_error(error) + "".join(own[-1:])
