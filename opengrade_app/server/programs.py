"""Finds PostgreSQL and Node on this machine, or installs conda-forge's build in a cache."""

import asyncio
import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from opengrade_app.db.connections import OLDEST_POSTGRES
from opengrade_app.errors import CannotStart
from opengrade_app.settings import running_as_root

_DEFAULT_POSTGRES = 18
_OLDEST_NODE = (22, 22)


def postgres_bin(major: int | None = None) -> Path:
    """The folder with `postgres` and `initdb`. Existing data needs its own `major` version."""
    for folder in _postgres_folders():
        found = _version(folder / "postgres")[0]
        if (found == major if major else found >= OLDEST_POSTGRES) and (folder / "initdb").exists():
            return folder
    return _from_conda_forge("postgresql", major or _DEFAULT_POSTGRES)


def node_bin() -> Path:
    """The folder with a `node` and `npm` new enough to compile the frontend."""
    node = shutil.which("node")
    if node and _version(Path(node)) >= _OLDEST_NODE and Path(node).with_name("npm").exists():
        return Path(node).parent
    return _from_conda_forge("nodejs", 24)


def _postgres_folders() -> Iterator[Path]:
    if on_path := shutil.which("postgres"):
        yield Path(on_path).resolve().parent
    yield from sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if pg_config := shutil.which("pg_config"):
        yield Path(_output(pg_config, "--bindir").strip())


def _version(program: Path) -> tuple[int, int]:
    found = re.search(r"(\d+)\.(\d+)", _output(program, "--version") if program.exists() else "")
    return (int(found[1]), int(found[2])) if found else (0, 0)


def _output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def _from_conda_forge(package: str, major: int) -> Path:
    # Root's home is closed to the account that PostgreSQL runs as.
    shared = running_as_root()
    cache = Path("/var/cache/opengrade") if shared else platformdirs.user_cache_path("opengrade")
    prefix = cache / f"{package}-{major}"
    complete = prefix / ".complete"
    previous_umask = os.umask(0o022)
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with (cache / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                print(f"Installing {package} {major} from conda-forge, once.", file=sys.stderr)
                asyncio.run(_install(f"{package} {major}.*", prefix))
                complete.touch()
    except Exception as error:
        raise CannotStart(
            f"Could not install {package} {major} from conda-forge "
            f"({str(error).splitlines()[0]}). Install it yourself and put it on PATH."
        ) from error
    finally:
        os.umask(previous_umask)
    return prefix / "bin"


async def _install(spec: str, prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, target_prefix=prefix, show_progress=False)
