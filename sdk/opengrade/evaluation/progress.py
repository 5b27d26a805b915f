"""A progress bar on standard error or, in a log, a line now and then."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

_SECONDS_BETWEEN_LINES = 15


class Bar:
    def __init__(self, title: str, total: int, *, shown: bool) -> None:
        self._title, self._total = title, total
        self._console = console = Console(stderr=True, quiet=not shown)
        self._is_live = shown and (console.is_terminal or console.is_jupyter)
        columns = (BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), "{task.description}")
        self._progress = Progress(
            title, *columns, console=console, transient=True, redirect_stdout=False
        )
        self._task = self._progress.add_task("", total=total)
        self._printed_at = time.monotonic()

    def __enter__(self) -> Self:
        if self._is_live:
            self._progress.start()
        return self

    def __exit__(self, *_details: object) -> None:
        if self._is_live:
            self._progress.stop()

    def show(self, done: int, failed: int = 0) -> None:
        note = f"({failed:,} failed)" if failed else ""
        if self._is_live:
            self._progress.update(self._task, completed=done, description=note)
        elif time.monotonic() - self._printed_at >= _SECONDS_BETWEEN_LINES:
            self._printed_at = time.monotonic()
            self._console.out(f"{self._title} {done:,}/{self._total:,} {note}", highlight=False)
