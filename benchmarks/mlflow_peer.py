"""Runs MLflow on loopback, in a database of its own on the same PostgreSQL."""

import contextlib
import os
import signal
import socket
import subprocess
import venv
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx
import psycopg
from psycopg.conninfo import conninfo_to_dict

from tests.support import Server, clean_environment, wait_for

HEADERS = {"x-mlflow-experiment-id": "0"}
_OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}


@contextlib.contextmanager
def running_mlflow(server: Server, environment: Path | None) -> Iterator[tuple[str, str]]:
    """Give its base URL and its database's. Without an environment, one is installed."""
    program = (environment or _install(server.folder / "mlflow")).resolve() / "bin" / "mlflow"
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE mlflow")
    socket_dir = quote(str(conninfo_to_dict(server.database_url)["host"]), safe="")
    database_url = f"postgresql://opengrade@/mlflow?host={socket_dir}"
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    store = database_url.replace("postgresql:", "postgresql+psycopg2:")
    options = ["--host", "127.0.0.1", "--port", str(port), "--backend-store-uri", store]
    log = server.folder / "mlflow.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [program, "server", *options],
            cwd=server.folder,
            env=clean_environment(PATH=f"{program.parent}:{os.defpath}", **_OFFLINE),
            stdout=output,
            stderr=output,
            # Its workers join its process group, and are stopped with it.
            start_new_session=True,
        )
    url = f"http://127.0.0.1:{port}"

    def healthy() -> bool:
        if process.poll() is not None:
            raise RuntimeError(f"MLflow did not start:\n{log.read_text()}")
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{url}/health", trust_env=False).is_success
        return False

    try:
        wait_for(healthy, seconds=300)
        yield url, database_url
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _install(folder: Path) -> Path:
    venv.create(folder, with_pip=True)
    pip = [folder / "bin" / "pip", "install", "--quiet", "mlflow", "psycopg2-binary"]
    subprocess.run(pip, check=True)
    return folder
