"""Runs a program that uses a real client, where it can reach nothing but loopback."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import platformdirs

_HERE = Path(__file__).parent


def python_with(environment):
    """This Python, or that of a cached environment with the pins in `environments/`."""
    if environment is None:
        return sys.executable
    pins = _HERE / "environments" / f"{environment}.txt"
    digest = hashlib.sha256(pins.read_bytes() + sys.version.encode()).hexdigest()[:12]
    folder = platformdirs.user_cache_path("opengrade-tests") / f"{environment}-{digest}"
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        install = [python, "-m", "pip", "install"]
        if uv := shutil.which("uv"):
            install = [uv, "pip", "install", "--python", python]
        subprocess.run([*install, "--quiet", "--no-deps", "--requirement", pins], check=True)
        (folder / "ready").touch()
    return python


def run(tracing, model, program, *arguments, environment=None, **variables):
    """Nothing of this process's environment is passed on."""
    server = str(tracing.client.base_url).rstrip("/")
    settings = {
        "OPENAI_BASE_URL": f"{model.url}/v1",
        "OPENAI_API_KEY": model.key,
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{server}/v1/traces",
        "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": f"{server}/v1/logs",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        "LANGFUSE_HOST": server,
        "LANGFUSE_PUBLIC_KEY": tracing.slug,
        "LANGFUSE_SECRET_KEY": "any",
        "MLFLOW_TRACKING_URI": server,
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "TRACELOOP_TELEMETRY": "false",
        "DO_NOT_TRACK": "true",
    }
    if "langfuse" not in program:
        settings["OTEL_EXPORTER_OTLP_HEADERS"] = f"x-project-slug={tracing.slug}"
    done = subprocess.run(
        [python_with(environment), _HERE / "programs" / f"{program}.py", *arguments],
        env=settings | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done
