"""Times `evaluate`, the overhead of `@trace`, and how quickly each command starts.

Run it from the checkout: python -m benchmarks.sdk [ITEMS ...]
"""

import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import opengrade
from tests.support import OPENGRADE, Server, clean_environment

TIMED_RUNS = 5
TRACED_CALLS = 5000


def answer(question: str) -> str:
    return question.upper()


async def answer_async(question: str) -> str:
    return question.upper()


def is_short(output: str) -> bool:
    return len(output) < 100


def timed(call: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of this process's CPU."""
    start, cpu = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - start, time.process_time() - cpu


def time_tracing(url: str) -> None:
    def microseconds(function: Callable[[str], str]) -> float:
        start = time.thread_time()
        for _ in range(TRACED_CALLS):
            function("How long does a refund take?")
        return (time.thread_time() - start) / TRACED_CALLS * 1e6

    traced, plain = opengrade.trace(answer), microseconds(answer)
    print(f"{'@trace, off':<34} {microseconds(traced) - plain:.1f} µs a call")
    opengrade.init("benchmark", url=url)
    traced("The first call imports OpenTelemetry.")
    start = time.process_time()
    in_the_call = microseconds(traced) - plain
    assert opengrade.flush(120)
    in_all = (time.process_time() - start) / TRACED_CALLS * 1e6
    print(f"{'@trace, on':<34} {in_the_call:.0f} µs a call, {in_all:.0f} µs of CPU with sending")


def time_evaluate(n: int) -> None:
    """With an instant task, all of the time is OpenGrade's: upload, traces, scores, comparison."""
    rows = [(f"question {number}", f"QUESTION {number}") for number in range(n)]
    name = f"{n} items"
    run = functools.partial(opengrade.evaluate, rows, metrics=["exact_match", is_short], name=name)
    for label, options in (
        ("first run", {"task": answer}),
        ("with a baseline", {"task": answer, "baseline": name}),
        ("async task", {"task": answer_async, "baseline": name}),
    ):
        seconds, cpu = timed(functools.partial(run, **options, progress=False))
        print(f"{f'evaluate {n:,}, {label}':<34} {seconds:.2f} s, {cpu:.2f} s of the client's CPU")


def time_commands(url: str, folder: Path) -> None:
    def run(*command: str | Path) -> float:
        variables = clean_environment(OPENGRADE_URL=url)
        options = {"cwd": folder, "env": variables, "check": True, "capture_output": True}
        return timed(lambda: subprocess.run(command, **options))[0]

    def report(name: str, once: Callable[[int], float]) -> None:
        print(f"{name:<34} median {statistics.median(map(once, range(TIMED_RUNS))):.2f} s")

    run(OPENGRADE, "init")
    for code in ("pass", "import opengrade", "from opengrade import trace"):
        report(f"python: {code}", lambda _number, code=code: run(sys.executable, "-c", code))
    report("opengrade --help", lambda _number: run(OPENGRADE, "--help"))
    report("opengrade init", lambda number: run(OPENGRADE, "init", str(number)))
    report(
        "opengrade evaluate, 10 items", lambda _: run(OPENGRADE, "evaluate", "--promote", "main")
    )
    report("opengrade check", lambda _number: run(OPENGRADE, "check"))


def main(sizes: list[int]) -> None:
    # The shell's variables could point the SDK at a real server.
    for name in os.environ.keys() - clean_environment().keys():
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, Server(folder, "--no-ui") as server:
        time_tracing(server.url)
        # Loads the modules that the timed runs need, here and in the worker.
        opengrade.evaluate(["warm"], answer, "exact_match")
        for n in sizes:
            time_evaluate(n)
        time_commands(server.url, Path(folder))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 10_000])
