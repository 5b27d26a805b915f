"""What benchmarks share: a fresh server, the load generator, timing and tables."""

import importlib
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

from rich.console import Console
from rich.table import Table

from tests.support import SHARED, Server


@contextmanager
def fresh_server() -> Iterator[Server]:
    """A server with default settings and an empty database, removed afterwards."""
    with tempfile.TemporaryDirectory() as folder, Server(folder, "--no-ui") as server:
        yield server


def load_generator() -> ModuleType:
    tools = SHARED / "tools"
    if not (tools / "otlp_load.py").exists():
        sys.exit(f"This benchmark needs the load generator at {tools / 'otlp_load.py'}.")
    sys.path.append(str(tools))
    return importlib.import_module("otlp_load")


def milliseconds(action: Callable[[], object], times: int) -> tuple[float, float]:
    """The median and the 95th percentile."""
    durations = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        durations.append((time.perf_counter() - started) * 1000)
    durations.sort()
    return durations[times // 2], durations[math.ceil(times * 0.95) - 1]


def print_table(title: str, columns: list[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(*columns, title=title)
    for row in rows:
        table.add_row(*(f"{cell:,.1f}" if isinstance(cell, float) else str(cell) for cell in row))
    Console().print(table)
