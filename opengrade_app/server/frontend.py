"""The compiled frontend: shipped in the wheel, and rebuilt in a checkout when it is stale."""

import fcntl
import hashlib
import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path

from opengrade_app import ROOT
from opengrade_app.errors import CannotStart
from opengrade_app.server.programs import node_bin
from opengrade_app.settings import settings

BUNDLE = ROOT / "opengrade_app" / "frontend"
_STAMP = BUNDLE / "source-digest"
_SOURCES = ("pages/**/*.py", "state/**/*.py", "assets/**/*.*", "opengrade_app/app.py")
_REFLEX_CONFIG = "opengrade_app/server/reflex_config.py"
_OFFLINE = {"REFLEX_CHECK_LATEST_VERSION": "false", "REFLEX_TELEMETRY_ENABLED": "false"}


def ensure_built() -> None:
    is_checkout = (ROOT / "assets").is_dir() and (ROOT / "rxconfig.py").exists()
    if not is_checkout:
        return
    with (ROOT / "rxconfig.py").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        digest = _source_digest()
        if not _STAMP.exists() or _STAMP.read_text() != digest:
            _build()
            _STAMP.write_text(digest)


def enter_runtime_directory() -> None:
    """Reflex reads its config from the working directory and writes beside it, so give it one."""
    # It is emptied at each start, so its name is one that no folder of the user's has.
    runtime = settings().data_dir / "opengrade-web"
    shutil.rmtree(runtime, ignore_errors=True)
    shutil.copytree(BUNDLE / "backend", runtime / ".web" / "backend")
    (runtime / ".web" / "build").mkdir()
    (runtime / ".web" / "build" / "client").symlink_to(BUNDLE / "client")
    (runtime / "rxconfig.py").write_text("from opengrade_app.server.reflex_config import config\n")
    os.chdir(runtime)
    os.environ.update(_OFFLINE)
    os.environ["REFLEX_ENV_MODE"] = "prod"
    os.environ["__REFLEX_SKIP_COMPILE"] = "1"
    os.environ["__REFLEX_MOUNT_FRONTEND_COMPILED_APP"] = "1"


def _source_digest() -> str:
    digest = hashlib.sha256(importlib.metadata.version("reflex").encode())
    for pattern in (*_SOURCES, _REFLEX_CONFIG):
        for file in sorted(ROOT.glob(pattern)):
            digest.update(str(file.relative_to(ROOT)).encode() + file.read_bytes())
    return digest.hexdigest()


def _build() -> None:
    print("Compiling the frontend. The first time takes a few minutes.", file=sys.stderr)
    node = node_bin()
    environment = {
        **os.environ,
        **_OFFLINE,
        "PATH": os.pathsep.join([str(node), os.environ.get("PATH", "")]),
        "REFLEX_USE_NPM": "1",
    }
    # With no registry named, Reflex probes public mirrors for the fastest.
    environment["NPM_CONFIG_REGISTRY"] = _run(
        [node / "npm", "config", "get", "registry"], environment
    ).strip()
    export = ["export", "--frontend-only", "--no-zip", "--no-ssr"]
    _run([sys.executable, "-m", "reflex", *export], environment)
    web = ROOT / ".web"
    shutil.rmtree(BUNDLE, ignore_errors=True)
    shutil.copytree(web / "build" / "client", BUNDLE / "client")
    shutil.copytree(web / "backend", BUNDLE / "backend")
    for name in ("swagger-ui-bundle.js", "swagger-ui.css", "LICENSE"):
        (BUNDLE / "api-docs").mkdir(exist_ok=True)
        shutil.copy(web / "node_modules" / "swagger-ui-dist" / name, BUNDLE / "api-docs")


def _run(command: list[str | Path], environment: dict[str, str]) -> str:
    done = subprocess.run(
        command, cwd=ROOT, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode:
        print(done.stdout, done.stderr, sep="\n", file=sys.stderr)
        raise CannotStart("The frontend did not compile. The output above says why.")
    return done.stdout


if __name__ == "__main__":
    try:
        ensure_built()
    except CannotStart as error:
        sys.exit(str(error))
